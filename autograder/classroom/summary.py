"""grades.csv and the class report. Both cover every lesson that the class folder has seen."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from autograder.classroom.folder import ClassFolder
from autograder.classroom.standings import TO_REVIEW, Standing, figure, points, standings
from autograder.classroom.tables import as_text, to_csv
from autograder.diagnosis.catalogue import bug, catalogue
from autograder.diagnosis.comparison import plural
from autograder.files import write_whole
from autograder.material import Lesson, lessons
from autograder.views.html import page, render

_COLUMNS = (
    *("student", "lesson", "auto_score", "max_auto_score", "status", "written_score"),
    *("max_written_score", "total", "max_total", "late", "bugs", "file", "notes"),
)
_BUGS_SHOWN = 10


def write_summaries(folder: ClassFolder) -> list[Standing]:
    with folder.gradebook() as gradebook:
        rows = standings(gradebook)
    write_whole(folder.grades, to_csv([_COLUMNS, *map(_line, rows)]))
    sections = [_Section(each, [r for r in rows if r.lesson == each.number]) for each in lessons()]
    body = render(
        "report.html",
        sections=sections,
        ungraded=[row for row in rows if not row.is_graded],
        submissions=plural(len(rows), "submission"),
        known=catalogue(),
        as_told=bug,
        figure=figure,
    )
    write_whole(folder.report, page("Class report", body))
    return rows


def _line(row: Standing) -> list[str]:
    notes = [row.notes, TO_REVIEW if row.has_mark_to_review else ""]
    return [
        *(as_text(row.student.name), str(row.lesson or "")),
        *(figure(row.auto_score), figure(points(row.checks)), row.status),
        *(figure(row.written_score), figure(points(row.written))),
        *(figure(row.total), figure(points(row.grades))),
        *("late" if row.late else "", " ".join(row.bugs)),
        *(as_text(row.file), "; ".join(filter(None, notes))),
    ]


@dataclass
class _Section:
    """One lesson in the report."""

    lesson: Lesson
    rows: list[Standing]

    def __post_init__(self) -> None:
        self.graded = [row for row in self.rows if row.is_graded]
        self.out_of = sum(self.lesson.points.values())
        scores = [int(row.auto_score or 0) for row in self.graded]
        self.median = median(scores) if scores else None
        counts = Counter(scores)
        self.histogram = [counts[score] for score in range(self.out_of + 1)]
        self.bugs = Counter(name for row in self.graded for name in row.bugs).most_common(
            _BUGS_SHOWN
        )
        self.unmarked = sum(row.written_score is None for row in self.graded)
        full = Counter(g.cell for row in self.graded for g in row.checks if g.auto == g.points)
        self.parts = [(part, full[f"check-{part}"]) for part in self.lesson.parts]

    @property
    def attention(self) -> list[tuple[Standing, str]]:
        """Lowest score first."""
        ranked = sorted(self.graded, key=lambda row: row.auto_score or 0)
        return [(row, why) for row in ranked if (why := self._concern(row))]

    def _concern(self, row: Standing) -> str:
        concerns = [TO_REVIEW] if row.has_mark_to_review else []
        if not row.attempted:
            concerns.append("no part attempted")
        elif 2 * (row.auto_score or 0) < self.out_of:
            concerns.append(", ".join(row.bugs) or "parts left unattempted")
        return "; ".join(concerns)
