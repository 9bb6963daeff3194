"""Which of a student's files count, and for which exercise."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from autograder.classroom.grades import UNKNOWN_LESSON
from autograder.classroom.planning.uploads import Upload
from autograder.classroom.reading.submitted_files import SubmittedFile
from autograder.classroom.students import Student

MAX_FILES = 5000  # of any kind, from one student
MAX_NOTEBOOKS = 100
MAX_VERSIONS = 20  # different copies of one exercise that are run and compared


@dataclass
class Choice:
    """What is to be graded for one student and exercise."""

    student: Student
    lesson: int
    files: list[SubmittedFile]  # all that bear on it
    versions: list[SubmittedFile] = field(default_factory=list)  # the different copies, to be run
    status: str = ""  # without versions, why there will be no score
    notes: list[str] = field(default_factory=list)
    unused: str = ""  # a later attempt that cannot be used
    moodle_id: str = ""
    is_in_place: bool = False  # the files are in submitted/ already

    @property
    def attempt(self) -> int:
        return max((file.attempt for file in self.files), default=0)

    @property
    def damaged(self) -> list[SubmittedFile]:
        return [file for file in self.files if file.kind == "damaged"]

    @property
    def others(self) -> list[SubmittedFile]:
        return [file for file in self.files if file.kind == "other"]


def asked_for(uploads: Iterable[list[SubmittedFile]]) -> set[int]:
    """What a download is for: the exercises that most students worked on, or the commonest."""
    held = [[file for file in files if file.lesson] for files in uploads]
    votes = [{file.lesson for file in files if file.has_code} for files in held]
    votes = list(filter(None, votes)) or [{f.lesson for f in files} for files in held if files]
    counts = Counter(number for vote in votes for number in vote)
    enough = min(len(votes) // 2 + 1, max(counts.values(), default=0))
    return {number for number, count in counts.items() if count >= enough}


def choices(upload: Upload, asked: Collection[int], only: bool) -> list[Choice]:
    """One for each exercise in the upload, and at least one. `only`: ignore those not asked."""
    likely = next(iter(asked)) if len(asked) == 1 else UNKNOWN_LESSON
    if limit := _past_a_limit(upload.files):
        return [Choice(upload.student, likely, [], status=f"unreadable: the upload has {limit}")]
    by_lesson = defaultdict(list)
    for file in upload.files:
        by_lesson[file.lesson or likely].append(file)

    def is_wanted(lesson: int, files: list[SubmittedFile]) -> bool:
        """A whole workspace has blank copies of other exercises, which are no submissions."""
        if lesson in asked:
            return any(file.kind != "no work" for file in files)
        has_work = any(file.is_worked or file.kind == "damaged" for file in files)
        return not only and has_work

    wanted = {lesson: files for lesson, files in by_lesson.items() if is_wanted(lesson, files)}
    unplaced = [file for file in by_lesson.get(UNKNOWN_LESSON, []) if file.kind == "other"]
    found = [
        _choose(upload, lesson, files + (unplaced if lesson else []))
        for lesson, files in sorted(wanted.items())
    ]
    if not found:
        named = {file.lesson for file in upload.files if file.kind == "other"} - {UNKNOWN_LESSON}
        lesson = likely or (named.pop() if len(named) == 1 else UNKNOWN_LESSON)
        return [Choice(upload.student, lesson, [], status=_nothing_found(upload.files))]
    used = {id(file) for files in (*wanted.values(), unplaced) for file in files}
    rest = [f.name for f in upload.files if id(f) not in used and f.kind != "no work"]
    found[-1].notes += [f"passed over {listed(rest)}"] if rest else []
    return found


def _choose(upload: Upload, lesson: int, everything: list[SubmittedFile]) -> Choice:
    everything = [file for file in everything if file.kind != "no work"]
    choice = Choice(upload.student, lesson, everything)
    files = _latest_attempt(choice)
    copies = [file for file in files if file.kind == "exercise"]
    with_code = [file for file in copies if file.has_code]
    with_code = [file for file in with_code if not file.is_set_aside] or with_code
    answers = {"", *(file.written for file in with_code)}
    only_words = [
        f for f in copies if f.written not in answers and not (f.has_code or f.is_set_aside)
    ]
    versions = list({_own_work(file): file for file in reversed(with_code + only_words)}.values())
    versions = versions[::-1] or copies[:1]
    choice.files = [*versions, *(file for file in files if file.kind != "exercise")]
    workspaces = {file.workspace for file in versions} - {""}
    is_one_person = upload.is_one_person and (upload.is_from_lms or len(workspaces) < 2)
    if len(versions) > (MAX_VERSIONS if is_one_person else 1):
        names = listed([file.file.full_path for file in versions])
        choice.status = f"ambiguous: {len(versions)} different copies of the exercise ({names})"
    elif not versions:
        choice.status = unreadable(choice.damaged) if choice.damaged else _nothing_found(files)
    else:
        choice.versions = versions
        run = {id(file) for file in versions}
        rest = [_with_problem(file) for file in everything if id(file) not in run]
        choice.notes += [f"passed over {listed(rest)}"] if rest else []
    return choice


def _latest_attempt(choice: Choice) -> list[SubmittedFile]:
    """The latest that has code in it. An attempt that cannot be used takes no grade away."""
    files = choice.files
    usable = max((file.attempt for file in files if file.has_code), default=0)
    if not usable or not all(file.attempt for file in files):
        return files
    if later := [file for file in files if file.attempt > usable]:
        choice.unused = f"a later attempt could not be used ({_problems(later)})"
    return [file for file in files if file.attempt == usable]


def _own_work(file: SubmittedFile) -> tuple[str, ...]:
    return file.written, *(cell.source.strip() for cell in file.notebook if cell.kind == "code")


def _past_a_limit(files: list[SubmittedFile]) -> str:
    if len(files) > MAX_FILES:
        return f"more than the limit of {MAX_FILES:,} files"
    is_over = sum(file.kind in ("exercise", "damaged") for file in files) > MAX_NOTEBOOKS
    return f"more than the limit of {MAX_NOTEBOOKS} notebooks" if is_over else ""


def unreadable(files: list[SubmittedFile]) -> str:
    as_before = [file.problem for file in files if file.is_status_file]
    return as_before[0] if as_before else f"unreadable: {_problems(files)}"


def _nothing_found(files: list[SubmittedFile]) -> str:
    as_before = [file.problem for file in files if file.is_status_file]
    problems = _problems([file for file in files if not file.file.is_folder])
    return next(iter(as_before), f"no exercise found: {problems or 'no files, apart from backups'}")


def _problems(files: list[SubmittedFile]) -> str:
    def problem(file: SubmittedFile) -> str:
        return file.problem or f"{'' if file.is_worked else 'blank '}exercise {file.lesson}"

    return listed([f"{file.name}: {problem(file)}" for file in files])


def _with_problem(file: SubmittedFile) -> str:
    return f"{file.name} ({file.problem})" if file.problem else file.name


def listed(items: list[str], most: int = 4) -> str:
    more = [f"and {len(items) - most} more"] if len(items) > most else []
    return "; ".join([*(item[:300] for item in items[:most]), *more])
