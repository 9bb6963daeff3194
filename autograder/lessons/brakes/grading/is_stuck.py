"""`is_stuck`: the same call with the same result, too often within a window."""

import copy
from dataclasses import dataclass, field
from random import Random
from typing import TYPE_CHECKING

from msgspec.structs import replace

from autograder.diagnosis.endings import crash, show_returned
from autograder.diagnosis.wording import quoted, show_call
from autograder.lessons.shop import ITEMS, TOWNS
from autograder.lessons.spec import Check, Part
from autograder.messages import Json
from autograder.pairing import repeated
from autograder.record import Record
from autograder.result import Comparison, Finding, Row

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness

Entry = tuple[str, Json, str]  # a call's name, input and result


@dataclass
class CallList:
    about: str  # what is in it, as a finding says it
    calls: list[Entry]
    options: dict[str, int] = field(default_factory=dict)


def _lookups(rng: Random, how_many: int) -> list[Entry]:
    orders = rng.sample(range(1000, 9000), how_many)
    return [("get_order", {"id": order}, rng.choice(ITEMS)) for order in orders]


def repeats_and_progress(rng: Random) -> list[CallList]:
    a, b, c, d = _lookups(rng, 4)

    def poll(about: str, *results: str) -> CallList:
        return CallList(f"a poll whose {about}", [("check_queue", a[1], each) for each in results])

    names = "get_order", "get_invoice", "list_parcels"
    return [
        CallList("one call three times in a row", [a, a, a]),
        CallList("one call twice", [b, a, a]),
        CallList("another call, and then one call three times", [b, a, a, a]),
        CallList("no calls", []),
        CallList("two calls twice each", [a, b, a, b]),
        CallList("one call four times", [a, a, a, a]),
        CallList("three different inputs", [(a[0], each[1], "not found") for each in (a, b, c)]),
        CallList("three different tools", [(name, a[1], "not found") for name in names]),
        poll("result changes", "3 ahead", "2 ahead", "1 ahead"),
        poll("long result changes only at its end", *(f"{'Queuing. ' * 900}{n}" for n in "321")),
        poll("result changes only in its capitals or spaces", "open", "Open", "open "),
        poll("result keeps coming back", "open", "shut", "open", "late", "open"),
        poll("result is always empty", "", "", ""),
        poll("result is always the same error", *["Error: no such order"] * 3),
        CallList("two calls taking turns", [a, b, a, b, a]),
        CallList("one call three times among others", [a, b, a, a, c, d]),
    ]


def inputs_in_any_order(rng: Random) -> list[CallList]:
    item, town = rng.choice(ITEMS), rng.choice(TOWNS)
    x, y, z = rng.sample(range(1000, 9000), 3)

    def searches(about: str, *inputs: Json) -> CallList:
        return CallList(about, [("search", input, "none") for input in inputs])

    forwards, backwards = {"item": item, "town": town}, {"town": town, "item": item}
    orders = forwards, backwards, forwards
    return [
        searches("one input with its keys in two orders", *orders),
        searches("one input that holds a list", *[{"ids": [x, y]}] * 3),
        searches("one input with its inner keys in two orders", *({"where": o} for o in orders)),
        searches("one input with keys in two orders in a list", *({"any": [o]} for o in orders)),
        searches("lists in different orders", {"ids": [x, y]}, {"ids": [y, x]}, {"ids": [x, y]}),
        searches("one value under different keys", {"id": z}, {"parcel": z}, {"id": z}),
        searches("a number, and the same as a string", {"id": z}, {"id": str(z)}, {"id": z}),
        searches("an input with and without a None", {"id": z}, {"id": z, "to": None}, {"id": z}),
        searches("inputs with other capitals or spaces", *({"q": q} for q in ("a", "A", "a "))),
        searches("long inputs that differ at the end", *({"q": f"{item * 90}{n}"} for n in "123")),
        searches("a call with no arguments, three times", {}, {}, {}),
    ]


def windows_and_counts(rng: Random) -> list[CallList]:
    a, *others = _lookups(rng, 16)
    edges = [
        CallList("one call three times in the last 10", [*others[8:], a, *others[:7], a, a]),
        CallList("one call three times, first at 11 from the end", [a, *others[:8], a, a]),
        CallList("one call three times, long ago", [a, a, a, *others[:10]]),
        CallList("one call twice", [a, others[0], a], {"repeats": 2}),
        CallList("one call three times", [a, a, a], {"repeats": 4}),
        CallList("one call", [a], {"repeats": 1}),
        CallList("no calls", [], {"repeats": 1}),
        CallList("one call three times", [a, a, a], {"window": 2}),
        CallList(
            "one call three times in the last 4", [others[1], a, others[0], a, a], {"window": 4}
        ),
        CallList("one call three times in the last 5", [a, *others[:2], a, a], {"window": 4}),
        CallList("one call three times in the last 15", [a, a, *others[:12], a], {"window": 15}),
    ]
    mixes = [
        CallList(
            "these calls",
            rng.choices(others[:5], k=rng.randrange(14)),
            {"repeats": rng.randrange(1, 5), "window": rng.randrange(1, 13)},
        )
        for _ in range(20)
    ]
    return edges + mixes


def read_each(harness: "Harness", cases: list[CallList]) -> None:
    for case in cases:
        harness.call([copy.deepcopy(entry) for entry in case.calls], **case.options)


def judge(cases: list[CallList], records: list[Record]) -> Finding | None:
    for case, record in zip(cases, records, strict=True):
        culprit = repeated(case.calls, **case.options)
        if record.returned and record.value == (culprit is not None):
            continue
        options = "".join(f", with {name}={value}" for name, value in case.options.items())
        called = f"Called is_stuck on {case.about}{options}"
        rows = [
            Row(show_call(*call[:2], 90), quoted(call[2]), "repeats" if call == culprit else "")
            for call in case.calls
        ]
        listing = Comparison("call", "result", rows) if rows else None
        if finding := crash(record, f"{called}, your code"):
            bug = "repeat-detector-blind" if "unhashable" in str(record.raised) else finding.bug
            return replace(finding, bug=bug, comparison=listing)
        words = f"{called}, got {show_returned(record)}, expected {culprit is not None}."
        if bool(record.value) == bool(culprit):
            return Finding("unexpected-shape", words)
        bug = "repeat-detector-blind" if culprit else "repeat-detector-overeager"
        return Finding(bug, words, listing)
    return None


PART = Part(
    "is_stuck",
    [
        Check(
            "finds a repeated call",
            1,
            [repeats_and_progress, inputs_in_any_order],
            read_each,
            judge,
        ),
        Check("counts only the last calls", 1, [windows_and_counts], read_each, judge),
    ],
)
