"""Scoring one part: its checks in order, and the root cause of what failed."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from autograder.diagnosis.habits import risky_habits
from autograder.lessons.spec import Part
from autograder.result import CheckResult, Finding, PartResult, Status
from autograder.runner.errors import GraderError
from autograder.runner.hidden_errors import caught_error_notes, hidden_error
from autograder.runner.load_faults import load_fault, load_notes, missing_part_note
from autograder.runner.session import Session
from autograder.runner.trials import Attempt, Trial

_TIMEOUTS_BEFORE_GIVING_UP = 2


@dataclass
class Grading:
    result: PartResult
    failures: list[tuple[Attempt, Finding]] = field(default_factory=list)

    def fails_alike(self, session: Session, stand_ins: list[str]) -> bool:
        """Whether other stand-ins leave every failed case as it is, and so can gain nothing."""
        session.load(stand_ins)
        return bool(self.failures) and all(
            (again := attempt.run(session).finding) and again.bug == finding.bug
            for attempt, finding in self.failures
        )


def unscored(part: Part, status: Status, notes: list[str]) -> PartResult:
    checks = [CheckResult(c.name, c.points, passed=False, stretch=c.stretch) for c in part.checks]
    return PartResult(part.name, status, 0, part.points, [], notes, checks, stretch=part.stretch)


def grade_part(part: Part, session: Session, stand_ins: list[str]) -> Grading:
    loading = session.load(stand_ins)
    result = unscored(part, "not_attempted", load_notes(loading))
    checks = result.checks
    trials = _run_checks(part, session, checks) if part.name in loading.functions else []
    cause = load_fault(part.name, loading, [record for trial in trials for record in trial.records])
    if session.shortage and not trials:
        raise GraderError(session.shortage)
    if all(trial.untouched for trial in trials) and not cause:
        for check in checks:
            check.finding = None
        result.notes += [] if trials else missing_part_note(part.name, loading)
        return Grading(result)
    result.score = sum(check.points for check in checks if check.passed)
    result.status = "passed" if all(check.passed for check in checks) else "failed"
    if result.status == "failed":
        hidden = hidden_error(trials)
        result.findings = [cause] if cause else _root_causes(part, checks, hidden)
        result.notes += [] if cause or hidden else caught_error_notes(trials)
        for finding in filter(None, [*result.findings, *(check.finding for check in checks)]):
            finding.shown_in = part.name
    sound = [record for trial in trials if not trial.finding for record in trial.records]
    result.notes += dict.fromkeys(note for record in sound for note in risky_habits(record))
    if result.status == "failed" and (used := session.mentioned_beside(part.name, stand_ins)):
        result.notes.append(f"This check used our {' and '.join(used)} in place of yours.")
    return Grading(result, [(trial.attempt, trial.finding) for trial in trials if trial.finding])


def _run_checks(part: Part, session: Session, results: list[CheckResult]) -> list[Trial]:
    trials: list[Trial] = []
    steps = [
        [Attempt(part.name, check, step, number) for number in range(len(check.cases))]
        for step, check in enumerate(part.checks)
    ]
    for result, attempts, next_step in zip(results, steps, [*steps[1:], []], strict=True):
        if sum(trial.stopped == "timeout" for trial in trials) >= _TIMEOUTS_BEFORE_GIVING_UP:
            break
        for attempt, following in zip(attempts, [*attempts[1:], *next_step, None], strict=False):
            # A failure here is confirmed from a fresh start, so running ahead changes nothing.
            may_run_ahead = trials and not any(each.finding or each.broke for each in trials)
            trial = attempt.run(session, following if may_run_ahead else None)
            if _needs_confirming(trial, trials):
                trial = _confirmed(trial, trials, session)
            trials.append(trial)
            if trial.finding:
                break
        found = trials[-1].finding
        result.finding, result.passed = found and replace(found), found is None
    return trials


def _needs_confirming(trial: Trial, earlier: list[Trial]) -> bool:
    """The first case to break, and the first to fail after others have passed, are run again."""
    if trial.broke:
        return not any(each.broke for each in earlier)
    is_first_failure = trial.finding and earlier and not any(each.finding for each in earlier)
    return bool(is_first_failure) and trial.stopped != "timeout"


def _confirmed(trial: Trial, earlier: list[Trial], session: Session) -> Trial:
    """Run a failed case alone. If it passes so, run it once more after the cases before it."""
    attempt = trial.attempt
    if trial.broke:
        attempt.run_on_our_solution(session)
    session.close()  # a new child has none of the files that the earlier cases left
    session.reload()
    if (alone := attempt.run(session)).finding:
        return alone if trial.broke else trial
    session.reload()
    for each in earlier:
        each.attempt.run(session)
    again = attempt.run(session)
    if again.finding and earlier:
        words = (
            f"This case passes when it is the first call of {attempt.part}, and fails after other "
            f"calls. So your code keeps something from one call to the next. "
            f"{again.finding.message}"
        )
        again.finding = replace(again.finding, bug="state-shared-between-runs", message=words)
    return again


def _root_causes(part: Part, results: list[CheckResult], hidden: Finding | None) -> list[Finding]:
    findings = {hidden.bug: hidden} if hidden else {}
    for check, result in zip(part.checks, results, strict=True):
        if result.finding:
            findings.setdefault(result.finding.bug, result.finding)
            if check.basic or result.finding.bug == "state-shared-between-runs":
                break
    return list(findings.values())
