"""Which exercises a batch is for. Students hand in others too, by mistake or in a workspace."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from autograder.classroom.papers import Paper
from autograder.errors import UnusableInput
from autograder.material import Lesson, lesson_named


class Contents(NamedTuple):
    """The numbers of the exercises in one upload."""

    held: set[int]
    worked: set[int]

    @classmethod
    def of(cls, papers: list[Paper]) -> "Contents":
        found = [paper.submission for paper in papers if paper.submission]
        worked = {each.lesson.number for each in found if not each.is_blank}
        return cls({lesson.number for paper in papers if (lesson := paper.lesson)}, worked)


@dataclass(frozen=True)
class Scope:
    """What one upload may be graded for. Lessons go by number."""

    asked: Collection[int] = ()  # what the batch as a whole is for
    only: bool = False  # the instructor named it, and nothing else is graded
    earlier: Collection[int] = ()  # graded from the student's other uploads
    scored: Collection[int] = ()  # those of them that have an automatic score
    closed: Collection[int] = ()  # those of them that this upload must not replace
    reopened: Collection[int] = ()  # those that an LMS's download seems to be for once more

    @property
    def likely(self) -> Lesson | None:
        """The lesson to which a file is put down when nothing in it names one."""
        return lesson_named(*self.asked) if len(self.asked) == 1 else None

    def admits(self, lesson: Lesson) -> bool:
        return lesson.number in self.asked if self.only else lesson.number not in self.closed


def asked_for(uploads: list[Contents]) -> set[int]:
    """The exercises that most students worked on, or else the commonest."""
    votes = [each.worked for each in uploads if each.worked]
    votes = votes or [each.held for each in uploads if each.held]
    counts = Counter(number for vote in votes for number in vote)
    enough = min(len(votes) // 2 + 1, max(counts.values(), default=0))
    return {number for number, count in counts.items() if count >= enough}


def require_one_reading(asked: set[int], replaced: set[int]) -> None:
    """Whole workspaces do not show which assignment they answer, so a guess replaces no grade."""
    if replaced:
        raise UnusableInput(
            f"this download holds exercises {', '.join(map(str, sorted(asked)))}, and would "
            f"replace earlier grades for exercise {min(replaced)}; "
            "say which one it is for with --lesson N"
        )
