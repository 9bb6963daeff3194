"""What a run's wordings were taken to mean, and what the code then showed that they meant.

No list of phrases can tell every nudge from every request for a summary. So a reading that rests
on words is only a guess, and a run that goes wrong after one is tried again with it put right.
"""

from enum import Enum, auto

Wording = tuple[str, ...]


class Intent(Enum):
    TURN = auto()
    SUMMARY = auto()
    EITHER = auto()  # gets notes and the next call, which serves most code of both kinds


class Guesses:
    """Outlives a run, so that the next try of the same code starts from what this one showed."""

    def __init__(self) -> None:
        self._meant: dict[Wording, Intent] = {}
        self._meant_at_start: dict[Wording, Intent] = {}
        self._trusts_words = True
        self._waiting: tuple[Wording, Intent] | None = None  # the last request, until a call runs
        self._acted_on: set[Wording] = set()
        self._last_either: Wording | None = None
        self._suspect: Wording | None = None  # tried as a summary, although its call was run

    def read(self, wording: Wording, guess: Intent) -> Intent:
        """What to make of a request. An empty `wording` leaves nothing to doubt."""
        self._note_ignored_call()
        if not wording:
            return guess
        if guess is Intent.SUMMARY and not self._trusts_words:
            guess = Intent.EITHER
        intent = self._meant.get(wording, guess)
        self._waiting = wording, intent
        if intent is Intent.EITHER and wording not in self._meant:
            self._last_either = wording
        return intent

    def call_ran(self) -> None:
        if self._waiting:
            self._acted_on.add(self._waiting[0])
        self._waiting = None

    def revise(self, *, returned_notes: bool) -> bool:
        """After a run that went wrong: whether another try would read a request differently."""
        if returned_notes and self._waiting:  # the loop took a summary for the answer
            if self._waiting[0] == self._suspect:
                return False  # so it was rightly read the time before, and the fault is the code's
            self._meant[self._waiting[0]], self._trusts_words = Intent.EITHER, False
        self._note_ignored_call()
        if self._meant == self._meant_at_start and self._last_either:
            # A summary that is asked for through a loop, such as `chat`, has its call run too.
            self._suspect = self._last_either
            self._meant[self._suspect] = Intent.SUMMARY
        revised = self._meant != self._meant_at_start
        self._meant_at_start, self._acted_on, self._last_either = dict(self._meant), set(), None
        return revised

    def _note_ignored_call(self) -> None:
        """Code that is given a call, and does not run it, wanted a summary."""
        if self._waiting:
            wording, intent = self._waiting
            if intent is not Intent.SUMMARY and wording not in self._acted_on:
                self._meant.setdefault(wording, Intent.SUMMARY)
        self._waiting = None
