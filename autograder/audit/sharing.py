"""Scenarios that a sound agent survives share a run, since starting the agent is most of the cost.

A shared run can only pass a scenario. Any that it does not pass is then run alone.
"""

from collections.abc import Sequence
from dataclasses import replace

from autograder.audit.steps import Answer, Opening, Round, Scenario, Step
from autograder.model.script import Outage


class SharedRun:
    """The trouble of each member in turn, and then one answer."""

    def __init__(self, members: Sequence[Scenario], opening: Opening) -> None:
        self.members, self._opening = members, opening
        self.scenario = Scenario(
            "shared",
            "",
            self._steps,
            in_pieces=any(it.in_pieces for it in members),
            tests_words=any(it.tests_words for it in members),
        )

    @property
    def turns(self) -> int:
        return sum(not isinstance(step, Outage) for step in self._steps(self._opening))

    def survivors(self, sound_requests: int, *, ended_well: bool) -> list[Scenario]:
        """The members that are over within so many requests. A step is judged by the next one."""
        if ended_well and sound_requests >= len(self._steps(self._opening)):
            return list(self.members)
        found, steps = [], 0
        for member, trouble in zip(self.members, self._troubles(self._opening), strict=True):
            steps += len(trouble)
            needs_the_end = member.in_pieces or member.steps(self._opening)[-1] != Answer()
            if steps < sound_requests and not needs_the_end:
                found.append(member)
        return found

    def _troubles(self, opening: Opening) -> list[list[Step]]:
        # Calls differ between members, or the agent might rightly stop a model that repeats itself.
        each = (it.steps(replace(opening, number=n)) for n, it in enumerate(self.members, 3))
        troubles: list[list[Step]] = [
            [it for it in steps if not isinstance(it, Round | Answer)] for steps in each
        ]
        if self.members[0].steps(opening)[0] == Round():  # it needs a call to come before it
            troubles[0].insert(0, Round())
        return troubles

    def _steps(self, opening: Opening) -> list[Step]:
        answers = [it for each in self.members for it in each.steps(opening) if type(it) is Answer]
        thought = next((it.thought for it in answers if it.thought is not None), None)
        answer = Answer(thought, any(it.in_two_blocks for it in answers))
        return [*(step for each in self._troubles(opening) for step in each), answer]


def shared_runs(scenarios: Sequence[Scenario], opening: Opening, cap: int) -> list[SharedRun]:
    """As few runs as fit within the agent's cap. A scenario that is left alone is in none."""
    groups: list[list[Scenario]] = []
    for scenario in scenarios:
        if groups and SharedRun([*groups[-1], scenario], opening).turns <= cap:
            groups[-1].append(scenario)
        else:
            groups.append([scenario])
    return [SharedRun(group, opening) for group in groups if len(group) > 1]
