"""Trying one case on the learner's code, and judging what it left."""

from contextlib import closing
from dataclasses import dataclass
from random import Random
from typing import Any

from msgspec.structs import replace

from autograder.diagnosis.endings import crash, stoppage
from autograder.diagnosis.wording import brief
from autograder.lessons.spec import Check
from autograder.record import Raised, Record
from autograder.result import Finding
from autograder.runner.errors import GraderError
from autograder.runner.protocol import seed_of
from autograder.runner.session import Session
from autograder.runner.shapes import shape_difference


@dataclass
class Trial:
    attempt: "Attempt"
    finding: Finding | None
    records: list[Record]
    broke: str = ""  # how the case or its process broke, if it did; the cause is then in doubt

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
    step: int  # the check's position in its part
    number: int

    def run(self, session: Session, following: "Attempt | None" = None) -> Trial:
        records, trouble = session.try_case(self.part, self.step, self.number)
        if following:
            session.start_case(following.part, following.step, following.number)
        case = self.check.cases[self.number](Random(seed_of(self.part, self.step, self.number)))
        try:
            trial = Trial(self, self._judge(case, records, trouble), records)
        except Exception as error:
            return Trial(self, self._why_unreadable(records, error, session), records)
        if trial.finding and session.shortage:
            raise GraderError(session.shortage)
        if trial.stopped == "died":
            trial.broke = "the process that runs the code keeps ending"
        elif (trouble or not records) and not any(map(_reached_the_stub, records)):
            trial.broke = f"one of its cases raised {brief(trouble or 'nothing', 200)}"
        return trial

    def run_on_our_solution(self, session: Session) -> list[Record]:
        """What fails on our own solution as well is not the learner's doing."""
        with closing(session.for_our_solution()) as ours:
            trial = self.run(ours)
        if trial.finding:
            raise GraderError(trial.broke or "one of its cases fails on the course's own solution")
        return trial.records

    def _judge(self, case: Any, records: list[Record], trouble: Raised | None) -> Finding | None:
        stopped = next((record for record in records if record.stopped), Record())
        if (
            stop := stopped.stopped
        ) and stop.why != "runaway":  # the judge can read a runaway's record
            expected = self.check.if_stopped.get(stop.why)
            return replace(expected, place=stop.place) if expected else stoppage(stopped)
        if left_in := next(filter(_reached_the_stub, records), None):
            return crash(left_in)
        if trouble or not records:
            return next(filter(None, map(crash, records)), None) or _wrong_shape(trouble)
        return self.check.judge(case, records) or stoppage(stopped)

    def _why_unreadable(self, records: list[Record], error: Exception, session: Session) -> Finding:
        """A judge raised. That is our bug, unless the records differ in kind from our own."""
        failure = GraderError(session.shortage or f"its judge raised {brief(repr(error), 200)}")
        if session.is_our_solution or session.shortage:
            raise failure from error
        ours = self.run_on_our_solution(session)
        for record, our in zip(records, ours, strict=False):
            if finding := stoppage(record) or (None if our.raised else crash(record)):
                return finding
        if difference := shape_difference(records, ours):
            return _wrong_shape(difference)
        raise failure from error


def _reached_the_stub(record: Record) -> bool:
    return bool(record.raised and record.raised.stub)


def _wrong_shape(why: object) -> Finding:
    words = "What your code produced does not have the shape that the exercise describes"
    return Finding("unexpected-shape", f"{words}: {brief(why, 200)}." if why else f"{words}.")
