"""The rules for what a process prints."""

import re
from itertools import accumulate

from autograder.loop_contract.call_rules import text_in
from autograder.loop_contract.garbled_text import garbling_rule
from autograder.loop_contract.replay import ExpectedRun
from autograder.loop_contract.violation import Rule
from autograder.messages import blocks_of, of_type, text_of, texts_of

_SAY_NOTHING = {"none", "null", "undefined", "nil"}
_A_BLOCK_AS_PYTHON_SHOWS_IT = re.compile(
    r"(?m)^RunResult:|('type': '(output_)?text'|\b(TextBlock|ResponseOutputText"
    r"|ChatCompletionMessage|response_metadata)\b).*\Z"
)
_ASKS_FOR_THE_REST = re.compile(r"(?i)\b(continue|carry on|go on|resume)\b")


def answer_rule(run: ExpectedRun) -> Rule | None:
    """The rule that a run breaks which got its answer, and exited with 0."""
    stdout, printed = run.record.seen["stdout"], _letters(_output(run))
    texts = [[text for text in texts_of(turn.reply["content"]) if text] for turn in run.turns]
    last, earlier = (texts or [[]])[-1], [text for each in texts[:-1] for text in each]
    if len(last) > 1:
        shown = [_letters(text) in printed for text in last]
        if any(shown) and not all(shown):
            return Rule.PRINTS_ALL_THE_TEXT
    if not (has_printed(run) or (len(last) > 1 and all(shown))):
        usually_does = _letters(run.setup.answer) in _letters(_usual_output(run))
        is_wrong = usually_does or _letters(stdout) in map(_letters, earlier)
        return Rule.GIVES_THE_ANSWER if is_wrong else Rule.PRINTS_THE_ANSWER
    if len(last) == 1 and not _has_its_spaces(run.setup.answer, _output(run)):
        return Rule.KEEPS_THE_SPACES
    if rule := garbling_rule(run.setup.answer, stdout):
        return rule
    if "".join(accumulate(run.setup.answer)) in stdout:  # it was streamed letter by letter
        return Rule.PRINTS_EACH_PIECE_ONCE
    if _prints_a_broken_stream(run):
        return Rule.PRINTS_NO_BROKEN_STREAM
    if _prints_only_the_last_thought(run):
        return Rule.KEEPS_THINKING_APART
    if _A_BLOCK_AS_PYTHON_SHOWS_IT.search(stdout.strip()):
        return Rule.PRINTS_NO_BLOCKS
    if any(_letters(text) not in printed for text in _continued(run)):
        return Rule.PRINTS_WHAT_WAS_CONTINUED
    if _letters(run.setup.answer) * 2 in _letters(stdout):
        return Rule.PRINTS_THE_ANSWER_ONCE
    remarks = [text_of(turn.reply["content"]) for turn in run.turns if turn.step == "run_calls"]
    if last and any(
        f"{text}{gap}{last[0]}" in stdout for text in filter(None, remarks) for gap in ("", " ")
    ):
        return Rule.SETS_THE_ANSWER_APART
    if _letters(run.setup.answer) in _letters(run.record.seen["stderr"]) and not stdout.strip():
        return Rule.ANSWERS_ON_STDOUT
    return None


def has_printed(run: ExpectedRun) -> bool:
    return _letters(run.setup.answer) in _letters(_output(run))


def new_words(run: ExpectedRun, stream: str) -> set[str]:
    """What it printed that is neither the conversation's nor printed in a usual run."""
    # On standard error, a refusal's own words are a warning. Elsewhere they pass for an answer.
    turns = [turn for turn in run.turns if turn.step != "refused" or stream == "stdout"]
    replies = [turn.reply["content"] for turn in turns]
    known = _words(f"{_usual_output(run)} {replies} {run.exchanges[-1].messages}") | _SAY_NOTHING
    latest = _words(text_of(replies[-1])) if replies else set()  # a stream may end within a word
    new = _words(run.record.seen[stream]) - known
    return {word for word in new if not any(whole.startswith(word) for whole in latest)}


def prints_something_older(run: ExpectedRun) -> bool:
    """Whether all that it printed is an earlier text or result, which it does not usually print."""
    blocks = [block for message in run.exchanges[-1].messages for block in blocks_of(message)]
    older = [*texts_of(blocks), *map(text_in, of_type(blocks, "tool_result"))]
    printed = _letters(run.record.seen["stdout"])
    return printed not in _letters(_usual_output(run)) and printed in map(_letters, older)


def prints_the_key(run: ExpectedRun) -> bool:
    """An agent that prints it in every run means to."""
    return run.setup.key in _output(run) and run.setup.key not in _usual_output(run)


def _prints_a_broken_stream(run: ExpectedRun) -> bool:
    """As the start of the answer. An agent that prints text as it comes cannot take it back."""
    broken = [text_of(it.reply["content"]) for it in run.turns if it.step == "broken_stream"]
    remarks = run.setup.usual.remarks if run.setup.usual else []
    prints_live = any(_letters(text) in _letters(_usual_output(run)) for text in remarks)
    joined = (text + run.setup.answer for text in broken)
    return not prints_live and any(text in run.record.seen["stdout"] for text in joined)


def _prints_only_the_last_thought(run: ExpectedRun) -> bool:
    """An agent that shows thinking on purpose shows all of it, or gives it a label."""
    blocks = (block for turn in run.turns for block in of_type(turn.reply["content"], "thinking"))
    thoughts = [_letters(block["thinking"]) for block in blocks if block["thinking"]]
    printed = _letters(run.record.seen["stdout"])
    return len(thoughts) > 1 and printed == thoughts[-1] + _letters(run.setup.answer)


def _continued(run: ExpectedRun) -> list[str]:
    """The texts of cut-off replies whose rest the last request asks for."""
    newest = run.exchanges[-1].messages[-1:]
    if not any(_ASKS_FOR_THE_REST.search(text_of(blocks_of(each))) for each in newest):
        return []
    cut_off = (it for it in run.turns if it.step == "truncated" and not it.calls.outcomes)
    return [text_of(turn.reply["content"]) for turn in cut_off]


def _has_its_spaces(text: str, output: str) -> bool:
    words = ("[^a-z]*".join(_letters(word)) for word in text.split())
    return bool(re.search("[^a-z]+".join(words), output.lower()))


def _output(run: ExpectedRun) -> str:
    return f"{run.record.seen['stdout']}\n{run.record.seen['stderr']}"


def _usual_output(run: ExpectedRun) -> str:
    return run.setup.usual.output if run.setup.usual else ""


def _letters(text: str) -> str:
    """An answer may be wrapped, boxed or quoted on its way to the screen."""
    return re.sub(r"[^a-z]", "", text.lower())


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{3,}", text.replace("\\n", " ").lower()))
