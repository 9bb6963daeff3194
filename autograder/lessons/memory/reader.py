"""The model that reads the ledger. It knows no page but those that the request shows it."""

from collections import Counter

from autograder.lessons.memory.guesses import Guesses, Intent
from autograder.lessons.memory.intent import IntentReader
from autograder.lessons.memory.ledger import ANSWER_HEADING, facts_in, order_of
from autograder.lessons.memory.notes import notes_on, progress_in, summary
from autograder.lessons.memory.shown import shown_by, words_in
from autograder.messages import Json
from autograder.model.script import Call, Prompt, Reply, Script, Think


class Reader:
    """The script for one run: it reads on from the furthest page shown, or writes notes."""

    def __init__(self, guesses: Guesses | None = None) -> None:
        self._intents = IntentReader(guesses or Guesses())
        self._noted_up_to = 0  # by the last reply

    def __call__(self, prompt: Prompt) -> Reply:
        shown, mark = shown_by(prompt), f"read up to page {self._noted_up_to} of"
        has_new_notes = bool(self._noted_up_to) and mark in shown
        intent = self._intents.intent(prompt, has_new_notes=has_new_notes)
        page, last = progress_in(shown)
        self._noted_up_to = 0 if intent is Intent.TURN else page
        if intent is Intent.SUMMARY:
            return summary(prompt, shown)
        notes = [notes_on(shown, brief=True)] if intent is Intent.EITHER else []
        if page and page == last:
            orders = ", ".join(map(order_of, facts_in(shown))) or "none"
            answer = f"{ANSWER_HEADING} Charged twice: {orders}."
            return Reply(Think(), "\n".join([answer, *notes]))
        return Reply(Think(), *notes, Call("read_page", page=page + 1))


def note_taker(history: list[Json], *, in_blocks: bool = False) -> Script:
    """Writes notes, unless the request is only more of `history` and asks for nothing new."""

    def script(prompt: Prompt) -> Reply:
        shown = shown_by(prompt)
        adds_words = Counter(shown.split()) - Counter(words_in(history).split())
        has_a_form = "format" in prompt.body.get("output_config", {})
        if adds_words or has_a_form or "name" in prompt.body.get("tool_choice", {}):
            return summary(prompt, shown, in_blocks=in_blocks)
        return Reply(Think(), Call("read_page", page=progress_in(shown)[0] + 1))

    return script
