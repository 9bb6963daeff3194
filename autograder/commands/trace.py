"""`loopcourse trace`."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from autograder.errors import UnusableInput
from autograder.files import write_whole
from autograder.result import Finding
from autograder.traces.faults import trace_faults
from autograder.traces.reading import read_trace
from autograder.traces.trace import Trace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a recording, in JSON or JSONL")
    shown = parser.add_mutually_exclusive_group()
    shown.add_argument("--json", action="store_true", help="print counts and findings as JSON")
    shown.add_argument("--turn", type=int, metavar="N", help="show one turn, with nothing cut")
    parser.add_argument("--html", type=Path, metavar="OUT", help="write a self-contained page")


def run(args: Namespace) -> int:
    trace = read_trace(args.file)
    try:
        findings = trace_faults(trace)
        if args.html:
            _write_page(trace, findings, args.file, args.html)
        print(_as_json(trace, findings) if args.json else _as_text(trace, findings, args))
    except RecursionError:
        raise UnusableInput(f"{args.file}: its JSON is nested too deeply") from None
    return 1 if findings else 0


def _as_json(trace: Trace, findings: list[Finding]) -> str:
    named = [{"bug": finding.bug, "message": finding.message} for finding in findings]
    report = {"turns": trace.turns, "tool_calls": trace.tool_calls, "findings": named}
    return json.dumps(report | ({"notes": trace.notes} if trace.notes else {}))


def _as_text(trace: Trace, findings: list[Finding], args: Namespace) -> str:
    from autograder.views.trace import turn_views
    from autograder.views.trace_terminal import turn_lines, verdict_lines

    views, whole = list(turn_views(trace)), args.turn is not None
    if whole and not 1 <= args.turn <= views[-1].turn:
        raise UnusableInput(f"{args.file} has turns 1 to {views[-1].turn}, and no turn {args.turn}")
    if whole or args.html:
        views = [view for view in views if view.turn == args.turn]
    lines = [line for view in views for line in turn_lines(view, whole)]
    return "\n".join([*lines, *verdict_lines(trace, findings)])


def _write_page(trace: Trace, findings: list[Finding], source: Path, out: Path) -> None:
    from autograder.views.trace_page import trace_page

    if out.is_dir():
        raise UnusableInput(f"{out} is a folder; --html takes the name of the page to write")
    if out.exists():
        is_page = out.is_file() and (out.suffix in (".html", ".htm") or not out.stat().st_size)
        if out.samefile(source) or not is_page:
            raise UnusableInput(f"{out} exists and is not a page, so it is not overwritten")
    write_whole(out, trace_page(trace, findings, source.name))
