"""When a case fails after the learner's `except` has hidden a mistake, that mistake comes first."""

from autograder.diagnosis.endings import crash
from autograder.diagnosis.wording import brief
from autograder.record import Record, Swallowed
from autograder.result import Finding
from autograder.runner.trials import Trial


def hidden_error(trials: list[Trial]) -> Finding | None:
    """The finding for a slip that was swallowed in the first case that failed."""
    at = next((at for at, trial in enumerate(trials) if trial.finding), None)
    if at is None:
        return None
    harmless = [it.raised for trial in trials[:at] for it in _swallowed(trial)]
    # Bad input can cause a possible slip. If even the simplest case has one, that is not the cause.
    kinds = ("slip", "possible-slip") if at == 0 else ("slip",)
    for it in _swallowed(trials[at]):
        if it.kind in kinds and (it.raised not in harmless or it.raised.is_a("NameError")):
            shown = crash(Record(raised=it.raised), "Your code")
            assert shown
            where = f" at {it.caught_at}" if it.caught_at else ""
            words = (
                f"{shown.message.rstrip('.')}. You saw no error, because an `except` caught "
                f"it{where} and went on."
            )
            return Finding("error-hidden-by-except", words, place=it.raised.place)
    return None


def caught_error_notes(trials: list[Trial]) -> list[str]:
    """A note on an error that may be a slip, and was swallowed only in cases that failed."""
    harmless = [it.raised for trial in trials if not trial.finding for it in _swallowed(trial)]
    return [
        f"In a case that failed, your code raised {brief(it.raised, 200)} at {it.raised.place}, "
        "and your own `except` caught it."
        for trial in trials
        for it in _swallowed(trial)
        if it.kind != "expected" and it.raised not in harmless
    ][:1]


def _swallowed(trial: Trial) -> list[Swallowed]:
    return [it for record in trial.records for it in record.swallowed]
