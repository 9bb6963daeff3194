import pytest

from autograder.model.api import scripted_client
from autograder.model.prices import cost
from tests.model.bodies import (
    ASK,
    MARK,
    TOOL,
    always,
    assistant,
    body,
    call,
    result,
    send,
    text,
    user,
)

LONG = "tide" * 600  # 600 tokens
HOUR = {**MARK, "ttl": "1h"}


class Account:
    def __init__(self):
        self.now = 0
        self.model = always(None, clock=lambda: self.now)

    def __call__(self, *messages, **more):
        """Tokens read and tokens written."""
        self.usage = send(body(*messages, **more), self.model).response["usage"]
        return self.usage["cache_read_input_tokens"], self.usage["cache_creation_input_tokens"]


@pytest.fixture
def use():
    return Account()


def test_nothing_is_cached_unmarked_or_below_the_minimum(use):
    assert use(system=LONG) == use(system=LONG) == (0, 0)
    assert use(user(text("tide" * 511)), cache_control=MARK) == (0, 0)
    assert use(user(text("tide" * 512)), cache_control=MARK) == (0, 512)
    assert use(user(text(LONG)), cache_control=MARK, model="claude-haiku-4-5") == (0, 0)


def test_a_growing_history_reads_the_old_and_writes_the_new(use):
    assert use(user(text(LONG, cache_control=MARK))) == (0, 600)
    assert use(user(text(LONG)), assistant(text("Yes.")), ASK, cache_control=MARK) == (600, 6)
    assert use.usage["input_tokens"] == 0


def test_a_change_spoils_what_follows_it(use):
    marked = {"system": [text(LONG, cache_control=MARK)], "cache_control": MARK}
    assert use(**marked) == (0, 605)
    assert use(user(text("Why?")), **marked) == (600, 1)
    assert use(**marked, tool_choice={"type": "none"}) == (600, 5)
    assert use(**marked, tools=[TOOL])[0] == use(**marked, model="claude-opus-5-5")[0] == 0


def test_entries_are_written_only_at_breakpoints(use):
    use(system=LONG, cache_control=MARK)
    assert use(user(text("Why?")), system=LONG, cache_control=MARK) == (0, 601)


@pytest.mark.parametrize(("added", "read"), [(19, 600), (20, 0)])
def test_a_read_looks_back_twenty_positions(use, added, read):
    use(user(text(LONG)), cache_control=MARK)
    assert use(user(text(LONG), *[text("x")] * added), cache_control=MARK)[0] == read


def test_a_run_of_calls_or_results_is_one_position(use):
    use(user(text(LONG)), cache_control=MARK)
    batch = (
        assistant(*map(call, "abcdefghijklmnopqrstuv")),
        user(*map(result, "abcdefghijklmnopqrstuv")),
    )
    assert use(user(text(LONG)), *batch, cache_control=MARK)[0] == 600


@pytest.mark.parametrize(("mark", "lifetime"), [(MARK, 300), (HOUR, 3600)])
def test_each_hit_renews_the_lifetime(use, mark, lifetime):
    reads = []
    for wait in (0, lifetime - 1, lifetime - 1, lifetime):
        use.now += wait
        reads.append(use(user(text(LONG)), cache_control=mark)[0])
    assert reads == [0, 600, 600, 0]


def test_the_bill_prices_each_kind_of_token(use):
    for _ in range(2):
        use(user(text(LONG, cache_control=MARK)), ASK, system=[text(LONG, cache_control=HOUR)])
    uncached = 2 * (5 * 2 + use.usage["output_tokens"] * 10)
    assert use.model.bill() == pytest.approx((600 * 4 + 600 * 2.5 + 1200 * 0.1 + uncached) / 1e6)
    assert cost({"input_tokens": 10**6, "cache_read_input_tokens": None}, "another-model") == 2


def test_a_model_that_is_not_in_the_table_can_cache():
    client = scripted_client(lambda prompt: None, any_model=True)
    ask = {"model": "claude-3-7-sonnet-latest", "max_tokens": 99, "cache_control": MARK}
    usages = [client.messages.create(**ask, messages=[user(text(LONG))]).usage for _ in range(2)]
    assert [usage.cache_read_input_tokens for usage in usages] == [0, 600]
