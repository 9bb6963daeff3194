"""Generated conversations, and the faults that can be planted in them."""

from itertools import count

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from tests.model.bodies import assistant, call, result, text, user

seeded = settings(
    derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck)
)
words = st.text('ab é<"\\\n\u2028', max_size=6).map(lambda some: f"w{some}")
TASK = {"role": "user", "content": "Where is it?"}


@st.composite
def conversations(draw):
    """A sound conversation that ends on an answer. Its first reply, message 1, has two calls."""
    messages, serial, reuse_ids = [dict(TASK)], count(), draw(st.booleans())
    for size in [2, *draw(st.lists(st.integers(0, 3), max_size=5))]:
        numbers = [next(serial) for _ in range(size)]
        ids = [f"c{at if reuse_ids else number}" for at, number in enumerate(numbers)]
        calls = [call(id, input={"n": n}) for id, n in zip(ids, numbers, strict=True)]
        said = [text(draw(words))] if not calls or draw(st.booleans()) else []
        answers = [result(id, draw(words)) for id in draw(st.permutations(ids))]
        messages += [assistant(*said, *calls), user(*answers or [text(draw(words))])]
    return [*messages, assistant(text(draw(words)))]


def _replacing(at, *makers):
    def plant(messages):
        blocks = messages[at]["content"]
        return [*messages[:at], *(make(*blocks) for make in makers), *messages[at + 1 :]]

    return plant


def _with_repeats(messages):
    inputs = [{"x": 1, "y": 2}, {"y": 2, "x": 1}, {"x": 1, "y": 2}]
    rounds = [
        (assistant(call(f"s{at}", input=input)), user(result(f"s{at}", "busy")))
        for at, input in enumerate(inputs)
    ]
    return [*messages[:3], *(message for pair in rounds for message in pair), *messages[3:]]


PLANTED = {
    "forgot-tool-use": _replacing(1, lambda *blocks: assistant(text("Let me look."))),
    "forgot-tool-result": _replacing(2, lambda a, b: TASK),
    "only-one-call-answered": _replacing(2, lambda a, b: user(a)),
    "results-split-across-messages": _replacing(2, lambda a, b: user(a), lambda a, b: user(b)),
    "assistant-turn-duplicated": _replacing(1, assistant, assistant),
    "wrong-tool-use-id": _replacing(2, lambda a, b: user(a, b | {"tool_use_id": "other"})),
    "result-sent-twice": _replacing(2, lambda a, b: user(a, b, a)),
    "result-in-wrong-role": _replacing(2, lambda a, b: {"role": "tool", "content": [a, b]}),
    "result-as-plain-text": _replacing(2, lambda a, b: user(text("It said 42."))),
    "text-before-tool-result": _replacing(2, lambda a, b: user(text("Here:"), a, b)),
    "result-not-text": _replacing(2, lambda a, b: user(a, b | {"content": {"n": 1}})),
    "stuck-loop": _with_repeats,
}
