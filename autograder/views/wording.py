"""Words that the terminal and HTML share."""

from autograder.record import Place
from autograder.result import Finding, PartResult

# A sign and a word for each status, so that none is told by colour alone.
STATUS = {
    "passed": ("✓", "passed"),
    "failed": ("✗", "failed"),
    "not_attempted": ("○", "not attempted"),
    "grader_error": ("!", "grader error"),
}


def place_words(place: Place) -> str:
    return f"At {place}" if place.cell_name else f"At your {place}"


def next_step_words(part: PartResult) -> str:
    """Which step to work on. Empty for a part that has one step, or none left."""
    left = [(number, check) for number, check in enumerate(part.checks, 1) if not check.passed]
    if not left or part.error or len(part.checks) == 1:
        return ""
    number, check = left[0]
    words = f"Next is step {number} of {len(part.checks)}: {check.name}."
    if not part.stretch and all(check.stretch for _, check in left):
        return f"The core steps pass, and the rest are stretch. {words}"
    return words


def later_findings(part: PartResult) -> list[Finding]:
    """What is wrong in later steps, but for gaps still to be filled and stretch not yet reached."""
    stretch = [check.finding.bug for check in part.checks if check.stretch and check.finding]
    core = [check.finding.bug for check in part.checks if not check.stretch and check.finding]
    unsaid = set(stretch) - set(core) | {"stub-left-in"}
    return [finding for finding in part.findings[1:] if finding.bug not in unsaid]


def step_lines(part: PartResult) -> list[str]:
    """Each step of a part that is under way, with its sign and its points."""
    if part.status != "failed" or len(part.checks) == 1:
        return []
    signs = [STATUS["passed" if check.passed else "not_attempted"][0] for check in part.checks]
    signs[[check.passed for check in part.checks].index(False)] = "→"
    return [
        f"{sign} Step {number}: {check.name} ({check.points * check.passed} of {check.points}"
        f"{', stretch' if check.stretch else ''})"
        for number, (sign, check) in enumerate(zip(signs, part.checks, strict=True), 1)
    ]
