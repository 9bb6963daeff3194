"""What an audit concludes. The terminal, JSON, the page and JUnit all show these same objects."""

from typing import Literal

from msgspec import Struct

from autograder.result import Finding

OUT_OF_SIGHT = (
    "Never tested, since it cannot be seen from outside: whether a tool ran twice, or ran with no "
    "result sent; whether a result is true; and whether anybody was asked for approval."
)
# Bugs that late scenarios show, each with those that it also causes in earlier ones.
_SYMPTOMS = {
    "failure-exits-zero": {
        "truncation-taken-as-answer",
        "refusal-mishandled",
        "empty-reply-mishandled",
        "cap-looks-like-success",
    },
    "run-restarted": {"identical-requests"},
    "tool-not-awaited": {"error-uninformative"},
}


class ScenarioResult(Struct):
    name: str
    summary: str
    status: Literal["passed", "failed", "not tested"]
    finding: Finding | None = None
    detail: str = ""  # why it was not tested, or what was seen
    advice: list[Finding] = []  # what `--strict` would fault
    seconds: float = 0
    output: str = ""  # the end of what a failed run printed


class Report(Struct):
    api: str
    scenarios: list[ScenarioResult]

    @property
    def findings(self) -> list[Finding]:
        """One for each bug, cause first."""
        ordered: list[Finding] = []
        for finding in _distinct([each.finding for each in self.scenarios if each.finding]):
            symptoms = _SYMPTOMS.get(finding.bug, ())
            places = (at for at, earlier in enumerate(ordered) if earlier.bug in symptoms)
            ordered.insert(next(places, len(ordered)), finding)
        return ordered

    @property
    def advice(self) -> list[Finding]:
        faulted = {finding.bug for finding in self.findings}
        given = [it for each in self.scenarios for it in each.advice if it.bug not in faulted]
        return _distinct(given)

    @property
    def passed(self) -> bool:
        return not self.findings

    def failed_by(self, bug: str) -> list[ScenarioResult]:
        return [each for each in self.scenarios if each.finding and each.finding.bug == bug]

    @property
    def summary(self) -> str:
        statuses = [each.status for each in self.scenarios]
        counts = (f"{statuses.count(it)} {it}" for it in ("passed", "failed", "not tested"))
        return f"Scenarios on {self.api}: {', '.join(counts)}."


def _distinct(findings: list[Finding]) -> list[Finding]:
    first: dict[str, Finding] = {}
    for finding in findings:
        first.setdefault(finding.bug, finding)
    return list(first.values())
