"""Cases for `find_fault`: conversations built from a sketch, such as "ab AB ." or "a ? A".

Each word of a sketch is a message. Small letters are a reply's calls, and capitals are their
results: the same letter is the same name, input and output. "t" is a text block, "h" is a
thinking block, "." is an answer and "?" is a question. After "=", each reply uses the same ids.
After "!", every second result says that it is no error, which the others leave unsaid.
"""

from collections import defaultdict
from random import Random
from typing import NamedTuple

from autograder.lessons.awkward_text import awkward_text
from autograder.messages import Json

Calls = dict[str, tuple[str, Json, str]]  # by letter: the name, the input and the output
_OTHERS = "ijklmnopq"


class Conversation(NamedTuple):
    about: str
    messages: list[Json]


def _calls(rng: Random) -> Calls:
    """The result of e is empty, and that of f is an error."""
    order = rng.randrange(1000, 9000)
    letters = enumerate(f"abcdf{_OTHERS}", order)
    calls: Calls = {it: ("get_order", {"id": id}, f"Parcel PX-{id}") for id, it in letters}
    return calls | {"e": ("read_card", {}, "")}


def build(sketch: str, calls: Calls) -> list[Json]:
    messages: list[Json] = []
    ids: dict[str, list[str]] = defaultdict(list)  # by letter, from the last reply to have it
    blocks = {
        "t": {"type": "text", "text": "No tool_use or tool_result here."},
        "h": {"type": "thinking", "thinking": "", "signature": "c2VhbGVk"},
    }

    def call(letter: str, at: int) -> Json:
        ids[letter].append(f"call_{at}" if "=" in sketch else f"toolu_{len(messages):02}{at:02}")
        name, input, _ = calls[letter]
        return {"type": "tool_use", "id": ids[letter][-1], "name": name, "input": input}

    def result(letter: str) -> Json:
        id = ids[letter].pop(0) if ids[letter][1:] else next(iter(ids[letter]), f"toolu_{letter}")
        block = {"type": "tool_result", "tool_use_id": id, "content": calls[letter][2]}
        says = letter == "f" or ("!" in sketch and len(messages) % 4 == 0)
        return block | {"is_error": letter == "f"} if says else block

    for word in sketch.replace("=", "").replace("!", "").split():
        content: object = {".": "That is all that I found.", "?": "Any tool_result?"}.get(word)
        if word.islower():
            ids.update({letter: [] for letter in word})
            content = [blocks.get(it) or call(it, at) for at, it in enumerate(word)]
        elif word.isupper():
            content = [blocks.get(it) or result(it) for it in word.lower()]
        role = "assistant" if word.islower() or word == "." else "user"
        messages.append({"role": role, "content": content})
    return messages


def _rounds(letters: str) -> str:
    return " ".join(f"{letter} {letter.upper()}" for letter in letters)


def _sketched(rng: Random, sketches: dict[str, str]) -> list[Conversation]:
    """The task, and perhaps a sound round, come first, so that no index can be remembered."""
    calls = _calls(rng)
    return [
        Conversation(about, build(f"? {rng.choice(['', 'd D'])} {sketch}", calls))
        for about, sketch in sketches.items()
    ]


def one_call_twice(rng: Random) -> list[Conversation]:
    """Always the same, so that a later case shows what was remembered from this one."""
    return [Conversation("a sound run", build("? a A a A .", _calls(Random(0))))]


def one_call_unanswered(rng: Random) -> list[Conversation]:
    return [Conversation("a call followed by the user's words", build("? a ? .", _calls(rng)))]


def unanswered_calls(rng: Random) -> list[Conversation]:
    sketches = {
        "three calls and two results": "abc AC .",
        "two calls and one result, at the very end": "ab B",
        "a call followed by the next reply": "ta b B",
        "results in another order": "hab BA .",
        "a run whose last message asks for a tool": "a A b",
        "a second call with an old id, and no result": "= a A a ?",
        "a call followed only by an answer": "a .",
        "a call with no result, whose id is the start of another's": (
            f"= ab{_OTHERS}c A{_OTHERS.upper()}C ."
        ),
        "two replies whose calls have no result": "a ? b ? .",
        "a call with no result, early in a long chat": f"a ? {'. ? ' * 60}",
        "a chat with no calls": ". ? t T .",
        "a result that comes after the next reply": "a . A .",
        "a result that is an error": "f F .",
        "a result that is empty": "e E .",
        "a result that comes after the user's words": "a ? A .",
    }
    first = Conversation("a conversation that starts with a call", build("a ?", _calls(rng)))
    return [Conversation("no messages", []), *_sketched(rng, sketches), first]


def orphan_results(rng: Random) -> list[Conversation]:
    sketches = {
        "a result after a reply that is only text": ". A .",
        "one result too many": "ab ABC .",
        "an old result sent again": "a A b AB .",
        "ids that are used again in each round": "= a A b B c C",
        "a result with text after it": "a AT .",
        "a result sent again after the answer": "a A . A",
        "a long chat with a fault in its middle": f"{'. ? ' * 60}. A {'. ? ' * 60}",
        "a result with no call, between two that have one": "ab ACB .",
        "an empty result with no call": "a AE .",
        "an error result with no call": "a AF .",
        "a result with no call, after the user's words": ". ? A",
        "two faults": ". C a ?",
        "a result with the wrong id": "a B .",
    }
    return [
        Conversation("a result straight after the task", build("? A", _calls(rng))),
        Conversation("a conversation that starts with a result", build("A b B", _calls(rng))),
        *_sketched(rng, sketches),
    ]


def split_results(rng: Random) -> list[Conversation]:
    sketches = {
        "two results in two messages": "ab A B .",
        "three results in three messages": "abc C A B",
        "results, then the user's words": "ab AB ? T .",
        "the user's words between results": "ab A ? B",
        "the user's words before two messages of results": "ab ? A B .",
        "an error result in a message of its own": "af A F .",
        "an empty result in a message of its own": "ea E AT .",
        "three calls, two results, two messages": "abc A B",
    }
    return _sketched(rng, sketches)


def repeats(rng: Random) -> list[Conversation]:
    sketches = {
        "one call four times in a row": _rounds("aaaa"),
        "one call three times, with others between": _rounds("aaba"),
        "one call three times, with answers between": "a A . ? a A . ? a A",
        "one call that fails three times": _rounds("fff"),
        "one call with an empty result, three times": _rounds("eee"),
        "one call and id three times": f"= {_rounds('aaa')}",
        "one call three times in one reply": "aaa AAA",
        "repeats whose results come in another order": "a A a A ab BA",
        "three repeats that span ten calls": _rounds(f"baa{_OTHERS[:7]}a"),
        "three repeats that span eleven calls": _rounds(f"aa{_OTHERS[:8]}a"),
        "three repeats that span eleven calls in three replies": "a A aijklmnop AIJKLMNOP a A",
        "a third result that comes after the user's words": "a A a A a ? A",
        "repeats that the run recovers from": _rounds(f"aaab{_OTHERS * 6}"),
        "repeats late in a long run": _rounds(f"{_OTHERS * 6}aaa"),
        "two calls that take turns": _rounds("ababab"),
        "a third repeat in the middle of a reply with many calls": (
            f"a A a A ba{_OTHERS} BA{_OTHERS.upper()} ."
        ),
        "three equal results, of which only some have is_error: False": f"! {_rounds('aaa')}",
        "repeats, and then a call with no result": "a A a A a A b ?",
    }
    return _sketched(rng, sketches)


def near_repeats(rng: Random) -> list[Conversation]:
    """Two equal calls, and a third that differs from them in one way, or only seems to."""
    more = " And so on." * 200
    said, box = f"{awkward_text(rng)}{more} Bay 1.{more}", {"items": [1, 2], "to": "Leeds"}
    input = {"box": box, "from": "Dundee", "note": more, "size": 1, "via": "Galway"}
    renamed = {key.replace("via", "with"): value for key, value in input.items()}
    thirds = {
        "its input's keys in another order": ("pack", dict(reversed(input.items())), said),
        "inner keys in another order": (
            "pack",
            input | {"box": dict(reversed(box.items()))},
            said,
        ),
        "another order in a list": ("pack", input | {"box": box | {"items": [2, 1]}}, said),
        "two values swapped": ("pack", input | {"from": "Galway", "via": "Dundee"}, said),
        "another name for one key": ("pack", renamed, said),
        "one more key, whose value is None": ("pack", input | {"gift": None}, said),
        'the string "1" in place of the number 1': ("pack", input | {"size": "1"}, said),
        "a value in capital letters": ("pack", input | {"from": "DUNDEE"}, said),
        "a long value that ends differently": ("pack", input | {"note": f"{more} "}, said),
        "another tool's name": ("wrap", input, said),
        "a long result that ends differently": ("pack", input, f"{said}."),
        "another number in the middle of a long result": (
            "pack",
            input,
            said.replace("Bay 1", "Bay 2"),
        ),
        "a line break at the end of its result": ("pack", input, f"{said}\n"),
        "a result in capital letters": ("pack", input, said.upper()),
    }
    return [
        Conversation(
            f"two equal calls, and a third with {about}",
            build(f"= ? {_rounds('aab')} .", {"a": ("pack", input, said), "b": third}),
        )
        for about, third in thirds.items()
    ]


def random_conversation(rng: Random) -> Conversation:
    """Rounds of few different calls, so that some repeat. Any round may be damaged."""
    words = [rng.choice(["?", "= ?"])]
    for _ in range(rng.randrange(2, 5)):  # at most ten calls: see `repeats` for more
        asked = "".join(rng.choices("abcef", k=rng.randrange(1, 3)))
        results = "".join(rng.sample(asked, len(asked))).upper()
        damaged = [results[1:], f"{results}Q", " ".join(results), f". {results}"]
        words += [rng.choice(["", "t", "ht"]) + asked]
        words += [rng.choice(damaged if rng.random() < 0.3 else [results, f"{results}T . ?"])]
    return Conversation("a generated conversation", build(" ".join(words), _calls(rng)))
