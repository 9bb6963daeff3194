"""The class report: the term at a glance, what needs the instructor, and each exercise."""

from collections import Counter
from datetime import UTC, datetime
from statistics import median

from autograder.classroom.grades import Grade, figure, points
from autograder.classroom.showing.similarity import similar_groups
from autograder.classroom.students import Student
from autograder.diagnosis.catalogue import bug, catalogue
from autograder.material import Lesson, lessons
from autograder.views.html import page, render

_BUGS_SHOWN = 10
_MOST_BARS = 26
_SHARE_THAT_SHOWS_IT_IS_SET = 0.2


class Term:
    def __init__(self, students: list[Student], grades: list[Grade], due: dict[int, datetime]):
        self.grades, self.due = grades, due
        self.by_student: dict[str, dict[int, Grade]] = {student.id: {} for student in students}
        self.by_lesson: dict[int, list[Grade]] = {}
        for grade in grades:
            self.by_student[grade.student.id][grade.lesson] = grade
            self.by_lesson.setdefault(grade.lesson, []).append(grade)
        self.students = students
        self.lessons = [lesson for lesson in lessons() if lesson.number in self.by_lesson]
        self.expected = [lesson for lesson in self.lessons if self._is_expected(lesson.number)]

    def missing(self, lesson: Lesson) -> list[Student]:
        if lesson not in self.expected:
            return []
        return [each for each in self.students if lesson.number not in self.by_student[each.id]]

    def is_behind(self, student: Student) -> bool:
        """Whether each of the last two exercises is missing, or has under half its code points."""
        grades = [self.by_student[student.id].get(lesson.number) for lesson in self.expected[-2:]]
        return len(grades) == 2 and all(not grade or is_under_half(grade) for grade in grades)

    def _is_expected(self, number: int) -> bool:
        """Whether it is past due or, with no due date, enough of the class has got that far."""
        if number in self.due:
            return self.due[number] < datetime.now(UTC).replace(tzinfo=None)
        enough = _SHARE_THAT_SHOWS_IT_IS_SET * len(self.students)
        return any(n >= number and len(each) >= enough for n, each in self.by_lesson.items())


def is_under_half(grade: Grade) -> bool:
    return grade.code_score is not None and 2 * grade.code_score < points(grade.code)


def report_page(term: Term) -> str:
    body = render(
        "classroom/report.html",
        term=term,
        sections=[_Section(lesson, term) for lesson in term.lessons],
        ungraded=[grade for grade in term.grades if not grade.is_graded],
        to_review=[g for g in term.grades if g.has_outdated_mark or g.outcome.details.unused],
        behind=[student for student in term.students if term.is_behind(student)],
        similar=similar_groups(term.grades),
        anchors={student.id: f"student-{at}" for at, student in enumerate(term.students, 1)},
        stems={lesson.number: lesson.stem for lesson in term.lessons},
        is_under_half=is_under_half,
        known=catalogue,
        bug=bug,
        figure=figure,
        points=points,
    )
    return page("Class report", body)


class _Section:
    """One exercise. Its scores are those that count, with the instructor's overrides."""

    def __init__(self, lesson: Lesson, term: Term) -> None:
        self.lesson, self.due = lesson, term.due.get(lesson.number)
        self.grades, self.missing = term.by_lesson[lesson.number], term.missing(lesson)
        self.scored = [grade for grade in self.grades if grade.code_score is not None]
        self.late = [grade for grade in self.grades if grade.is_late]
        self.unmarked = sum(
            grade.is_graded and grade.written_score is None for grade in self.grades
        )
        self.out_of = points(self.grades[0].code)
        scores = [grade.code_score or 0 for grade in self.scored]
        self.median = median(scores) if scores else None
        self.median_of_all = median(scores + [0] * len(self.missing)) if scores else None
        width = int(self.out_of // _MOST_BARS) + 1
        bars = Counter(int(min(score, self.out_of) // width) for score in scores)
        self.histogram = [(at * width, bars[at]) for at in range(int(self.out_of // width) + 1)]
        bugs = Counter(name for grade in self.scored for name in grade.outcome.bugs)
        self.bugs = bugs.most_common(_BUGS_SHOWN)
        marks = [mark for grade in self.scored for mark in grade.code]
        full = Counter(mark.cell for mark in marks if (mark.score or 0) >= mark.points)
        self.parts = [(mark.cell, full[mark.cell]) for mark in self.grades[0].code]

    @property
    def struggling(self) -> list[Grade]:
        return sorted(filter(is_under_half, self.scored), key=lambda grade: grade.code_score or 0)
