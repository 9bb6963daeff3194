"""Telling a request for a summary from a turn of the loop, when either may be in any words.

The request's shape decides where it can. Elsewhere its words give a first guess, which `Guesses`
corrects by what the code does with the reply.
"""

import re

from autograder.lessons.memory.guesses import Guesses, Intent
from autograder.lessons.memory.ledger import (
    NOTES_HEADING,
    PAGE_HEADING,
    READ_PAGE,
    TASK,
    without_pages,
)
from autograder.messages import Turn, messages_of, of_type, text_of, texts_of, turns_of
from autograder.model.script import Prompt

_ASKS = re.compile(
    r"summari[sz]e|sum up|recap|condense|compress|tl;dr|hand.?o(ver|ff)"
    r"|^(?!remember|remind).*\b(write|make|give|list|produce|provide)\b.*(summary|notes|so far)"
)
_NUDGES = re.compile(
    r"continu|carry on|go on|keep going|proceed|resum|next|remember|remind|careful|finish|hurry"
    r"|task|left|remain|\d"
)
_WORD = re.compile(r"[^\s\d]+")  # a counter or a clock does not make a wording new


class IntentReader:
    """Reads the requests of one run. It remembers their wording, and none of the facts in them."""

    def __init__(self, guesses: Guesses) -> None:
        self._guesses = guesses
        self._opening: tuple[str, str] | None = None  # the last turn's system prompt and task
        self._usual_words: set[str] = set()  # those that have come with results in a turn
        self._usual_count = 0  # how many text blocks followed the last results

    def intent(self, prompt: Prompt, *, has_new_notes: bool) -> Intent:
        """`has_new_notes`: the request shows the notes that the last reply gave."""
        is_first = self._opening is None and len(prompt.turns) == 1
        if not may_call(prompt, READ_PAGE["name"]):
            is_bare_task = is_first and prompt.task.strip() == TASK
            return self._guesses.read((), Intent.TURN if is_bare_task else Intent.SUMMARY)
        self._note_usual_words(prompt.turns)
        added, in_results = _closing_texts(prompt), _added_to_results(prompt.turns[-1])
        guess = self._by_ending(prompt, added, in_results, has_new_notes)
        # A summary may be asked for in the system prompt or the first message, or in their place.
        opening = prompt.system, prompt.task
        reworded = not has_new_notes and self._opening not in (None, opening)
        own_words = [*added[-1:], in_results]  # the last text alone: a nudge may precede it
        if reworded or TASK not in prompt.text:
            own_words += opening
            guess = Intent.EITHER if guess is Intent.TURN else guess
        wording = () if is_first else tuple(_WORD.findall(without_pages(" ".join(own_words))))
        intent = self._guesses.read(wording, guess)
        if intent is not Intent.SUMMARY:
            self._opening = opening
        return intent

    def _note_usual_words(self, turns: list[Turn]) -> None:
        if len(turns) > 3 and _has_results(turns[-1]) and _has_results(turns[-3]):
            added = texts_of(turns[-3].blocks)
            self._usual_words |= _words([*added, _added_to_results(turns[-3])])
            self._usual_count = len(added)

    def _by_ending(
        self, prompt: Prompt, added: list[str], in_results: str, has_new_notes: bool
    ) -> Intent:
        if any(PAGE_HEADING in text for text in added):  # the history, pasted in as text
            return Intent.EITHER if has_new_notes else Intent.SUMMARY
        if len(prompt.turns) == 1:  # the task, perhaps with notes and then words about them
            after_notes = NOTES_HEADING in prompt.task and NOTES_HEADING not in added[-1]
            return Intent.EITHER if after_notes else Intent.TURN
        if not has_new_notes and any(NOTES_HEADING in text for text in added):
            return Intent.EITHER  # older notes, perhaps to be brought up to date
        added = [text for text in added if NOTES_HEADING not in text]
        if _words(added) <= self._usual_words:
            is_new = not _words([in_results]) <= self._usual_words
            return Intent.EITHER if is_new and _ASKS.search(in_results.lower()) else Intent.TURN
        # In a first round, or in the place of the usual words, new words may be usual too.
        if has_new_notes or len(prompt.turns) <= 3 or len(added) <= self._usual_count:
            return Intent.EITHER
        words = added[-1].lower()
        return (
            Intent.EITHER if _NUDGES.search(words) and not _ASKS.search(words) else Intent.SUMMARY
        )


def intent_of(prompt: Prompt, tool: str) -> Intent:
    """For a short job that is done with `tool`: any new words after it may ask for a summary."""
    if not may_call(prompt, tool):
        return Intent.SUMMARY
    usual = [text for turn in prompt.turns[1:-1] for text in texts_of(turn.blocks)]
    is_new = any(text not in usual for text in _closing_texts(prompt))
    return Intent.EITHER if is_new else Intent.TURN


def may_call(prompt: Prompt, name: str) -> bool:
    """Whether the request leaves the model free to call this tool."""
    choice = prompt.body.get("tool_choice", {})
    offered = any(tool.get("name") == name for tool in prompt.tools)
    return offered and choice.get("type") != "none" and choice.get("name", name) == name


def _closing_texts(prompt: Prompt) -> list[str]:
    """The last user turn's text blocks, and those of a system message after it."""
    ending = turns_of(messages_of(prompt.body)[prompt.turns[-1].first :])
    return [text for turn in ending for text in texts_of(turn.blocks)]


def _added_to_results(turn: Turn) -> str:
    results = (text_of(each.get("content")) for each in of_type(turn.blocks, "tool_result"))
    return without_pages(" ".join(results)).strip()


def _words(texts: list[str]) -> set[str]:
    return set(_WORD.findall(" ".join(texts)))


def _has_results(turn: Turn) -> bool:
    return bool(of_type(turn.blocks, "tool_result"))
