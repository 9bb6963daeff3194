"""Trying one case on the learner's code, and judging what it left."""

from dataclasses import dataclass
from random import Random
from typing import Any

from msgspec.structs import replace

from autograder.diagnosis.comparison import brief
from autograder.diagnosis.endings import crash, stoppage
from autograder.lessons.spec import Check
from autograder.record import Raised, Record
from autograder.result import Finding
from autograder.runner.session import Session


@dataclass
class Trial:
    attempt: "Attempt"
    finding: Finding | None
    records: list[Record]

    @property
    def untouched(self) -> bool:
        """Whether the code did nothing but reach the stub's `raise`."""
        return bool(self.records) and all(
            _reached_the_stub(record) and not record.exchanges for record in self.records
        )

    @property
    def stopped(self) -> str | None:
        return next((record.stopped.why for record in self.records if record.stopped), None)


@dataclass
class Attempt:
    """One case of one check."""

    part: str
    check: Check[Any]
    number: int

    def run(self, session: Session) -> Trial:
        make = self.check.cases[self.number]
        seed = f"{self.part} {make.__qualname__} {self.number}"
        records, trouble = session.attempt(self.part, make, self.check.run, seed)
        try:
            return Trial(self, self._judge(make(Random(seed)), records, trouble), records)
        except Exception as error:  # a record is the learner's data, and may have any shape
            return Trial(self, _unusable(repr(error)), records)

    def blame_earlier_runs(self, trial: Trial, session: Session) -> Trial:
        """A case that fails after others, and passes on its own, was spoiled by what they left."""
        session.reload()
        if trial.finding is None or self.run(session).finding:
            return trial
        words = (
            f"This case passes when it is the first call of {self.part}, and fails after other "
            f"calls, so something outlives a call. {trial.finding.message}"
        )
        finding = replace(trial.finding, bug="state-shared-between-runs", message=words)
        return Trial(self, finding, trial.records)

    def _judge(self, case: Any, records: list[Record], trouble: Raised | None) -> Finding | None:
        stopped = next((record for record in records if record.stopped), Record())
        if (stop := stopped.stopped) and stop.why != "runaway":  # which has a whole record to judge
            expected = self.check.if_stopped.get(stop.why)
            return replace(expected, place=stop.place) if expected else stoppage(stopped)
        if left_in := next(filter(_reached_the_stub, records), None):
            return crash(left_in)
        if trouble or not records:
            return next(filter(None, map(crash, records)), None) or _unusable(trouble)
        return self.check.judge(case, records) or stoppage(stopped)


def _reached_the_stub(record: Record) -> bool:
    return bool(record.raised and record.raised.is_a("NotImplementedError"))


def _unusable(why: object) -> Finding:
    words = "What your code produced does not have the shape that the exercise describes"
    return Finding("unexpected-shape", f"{words} ({brief(why, 200)})." if why else f"{words}.")
