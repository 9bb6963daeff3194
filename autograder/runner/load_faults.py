"""When a part fails because a cell did not run, the cell is the thing to report."""

import re
from difflib import get_close_matches

from autograder.diagnosis.wording import brief
from autograder.record import Record
from autograder.result import Finding
from autograder.runner.session import Loading


def load_fault(part: str, loading: Loading, records: list[Record]) -> Finding | None:
    """The failed cell that should have defined the part, or a name that the part needs."""
    every = [it for r in records for it in (r.raised, *(each.raised for each in r.swallowed))]
    errors = [it.message for it in every if it and it.is_a("NameError")]
    wanted = {part, *(name for error in errors for name in re.findall(r"name '(\w+)'", error))}
    for failure in loading.failures:
        raised = failure.raised
        if lost := sorted(wanted.intersection(failure.names)):
            where = f" at {raised.place}" if raised.place else ""
            if raised.is_a("SyntaxError"):
                words = f"Python cannot read your code{where}: {brief(raised.message, 200)}."
                return Finding("syntax-error", words, place=raised.place)
            words = f"`{lost[0]}` was never defined: your code{where} raised {brief(raised, 200)}"
            return Finding("code-raised", words, place=raised.place)
    return None


def load_notes(loading: Loading) -> list[str]:
    notes = [
        f"The statement at {place} did not finish, so it was left out."
        for place in loading.abandoned
    ]
    return (
        notes
        + [
            f"A syntax error at {failure.raised.place} kept that cell from running."
            for failure in loading.failures
            if failure.raised.is_a("SyntaxError") and failure.raised.place
        ][:3]
    )


def missing_part_note(part: str, loading: Loading) -> list[str]:
    close = get_close_matches(part, loading.functions, n=1, cutoff=0.85)
    return [f"There is no function named {part}, but there is a {name}." for name in close]
