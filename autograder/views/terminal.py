"""Results as terminal text."""

import shutil
import textwrap

from autograder.diagnosis.catalogue import bug_of
from autograder.result import Comparison, Finding, Help, LessonResult, PartResult
from autograder.views.text import fitted, harmless, one_line, paint, terminal_width
from autograder.views.wording import (
    STATUS,
    later_findings,
    next_step_words,
    place_words,
    step_lines,
)

COLOURS = {"passed": "green", "failed": "red", "not_attempted": "dim", "grader_error": "yellow"}


def wrapped(text: str, indent: str = "  ") -> str:
    width = max(40, min(shutil.get_terminal_size().columns, 100))
    return textwrap.fill(harmless(text), width, initial_indent=indent, subsequent_indent=indent)


def comparison_text(comparison: Comparison) -> str:
    rows = [(one_line(row.left), one_line(row.right), row.mark) for row in comparison.rows]
    width = min(62, max(len(comparison.left_title), *(len(row[0]) for row in rows), 0))
    rights = [len(right) + (len(mark) + 5 if mark else 0) for _, right, mark in rows]
    if width + 5 + max([len(comparison.right_title), *rights]) > terminal_width():
        lefts = [(left, mark) for left, _, mark in rows if left]
        others = [(right, "" if left else mark) for left, right, mark in rows if right]
        return f"{_side(comparison.left_title, lefts)}\n\n{_side(comparison.right_title, others)}"
    lines = [paint(f"  {comparison.left_title:<{width}}   {comparison.right_title}", "bold")]
    for left, right, mark in rows:
        while len(left) > width:  # a long value wraps, so that the columns stay in line
            lines.append(f"  {left[:width]}   {right}".rstrip())
            left, right = left[width:], ""
        line = f"  {left:<{width}}   {right}".rstrip()
        lines.append(paint(f"{line}  <- {mark}", "yellow") if mark else line)
    return "\n".join(lines)


def _side(title: str, rows: list[tuple[str, str]]) -> str:
    """One column of a comparison, for a terminal that cannot hold both side by side."""
    lines, width = [paint(f"  {title}", "bold")], terminal_width()
    for text, mark in rows:
        line = "\n".join(fitted(f"  {text}  <- {mark}" if mark else f"  {text}", 15, width))
        lines.append(paint(line, "yellow") if mark else line)
    return "\n".join(lines)


def finding_text(finding: Finding) -> str:
    pieces = [wrapped(finding.message)]
    if finding.comparison:
        pieces.append(comparison_text(finding.comparison))
    facts = []
    if finding.api_error:
        facts.append(wrapped(f"The API answered {finding.api_error}"))
    if finding.place:
        facts.append(one_line(f"  {place_words(finding.place)}:  {finding.place.code}"))
    if background := bug_of(finding).background:
        facts.append(f"  Background: {background}")
    return "\n\n".join([*pieces, "\n".join(facts)] if facts else pieces)


def part_heading(part: PartResult) -> str:
    verdict = part.findings[0].bug if part.findings else STATUS[part.status][1]
    verdict = paint(verdict, COLOURS[part.status]) + (" (stretch)" if part.stretch else "")
    return f"{paint(f'{part.name:<14}', 'bold')} {part.score_text:<8} {verdict}"


def part_text(part: PartResult) -> str:
    pieces = [part_heading(part), *([wrapped(part.error)] if part.error else [])]
    if part.findings:
        pieces += [paint(wrapped(next_step_words(part)), "bold")] if step_lines(part) else []
        pieces.append(finding_text(part.findings[0]))
    if lines := step_lines(part):
        pieces.append("\n".join(map(wrapped, lines)))
    pieces += [wrapped(f"In a later step, {it.bug}: {it.message}") for it in later_findings(part)]
    pieces += [wrapped(f"Note: {note}") for note in part.notes]
    return "\n\n".join(pieces) + ("\n" if len(pieces) > 1 else "")


def result_text(result: LessonResult, title: str) -> str:
    return "\n".join(
        [
            paint(f"{one_line(title)}: {result.score_text}", "bold"),
            "",
            *map(part_text, result.parts),
        ]
    )


def help_text(help: Help) -> str:
    code = [textwrap.indent(help.code, "    ")] if help.code else []
    return "\n\n".join([paint(help.title, "bold"), *code, *map(wrapped, help.paragraphs)])
