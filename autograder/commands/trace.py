"""`loopcourse trace`."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from autograder.diagnosis.wording import plural
from autograder.environment import collector_paused
from autograder.errors import UnusableInput
from autograder.files import require_replaceable, write_whole
from autograder.traces.faults import trace_faults
from autograder.traces.reading import read_trace
from autograder.traces.trace import Fault, Trace
from autograder.views.text import one_line


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a recording: JSON, JSONL or YAML")
    shown = parser.add_mutually_exclusive_group()
    shown.add_argument("--json", action="store_true", help="print counts and findings as JSON")
    shown.add_argument("--turn", type=int, metavar="N", help="show one turn, with nothing cut")
    parser.add_argument("--html", type=Path, metavar="OUT", help="write a self-contained page")
    parser.add_argument(
        "--show-keys", action="store_true", help="do not mask what looks like a key in the page"
    )


def run(args: Namespace) -> int:
    try:
        with collector_paused():  # a trace is millions of objects
            return _run(args)
    except RecursionError:
        why = "it is nested too deeply"
    except MemoryError:  # raised again below, when the trace has been let go
        why = "there is not enough memory to read it; split it by run"
    raise UnusableInput(f"{args.file}: {why}")


def _run(args: Namespace) -> int:
    trace = read_trace(args.file)
    findings = trace_faults(trace)
    shown = _as_json(trace, findings) if args.json else _as_text(trace, findings, args)
    if args.html:
        written = _write_page(trace, findings, args)
        shown += "" if args.json else f"\n\n{written}"
    print(shown)
    return 1 if findings else 0


def _as_json(trace: Trace, findings: list[Fault]) -> str:
    named = [{"bug": f.bug, "message": f.message, "turn": f.turns[0]} for f in findings]
    report = {"turns": trace.turns, "tool_calls": trace.tool_calls, "findings": named}
    return json.dumps(report | ({"notes": trace.notes} if trace.notes else {}))


def _as_text(trace: Trace, findings: list[Fault], args: Namespace) -> str:
    from autograder.views.trace import bugs_by_step, turn_views
    from autograder.views.trace_terminal import overview_lines, turn_lines, verdict_lines

    views, whole = list(turn_views(trace)), args.turn is not None
    if whole and not 1 <= args.turn <= views[-1].turn:
        raise UnusableInput(f"{args.file} has turns 1 to {views[-1].turn}, and no turn {args.turn}")
    if whole or args.html:
        views = [view for view in views if view.turn == args.turn]
    marks = bugs_by_step(findings)
    lines = [line for view in views for line in turn_lines(view, marks.get(view.step, []), whole)]
    return "\n".join([*overview_lines(trace), *lines, *verdict_lines(trace, findings)])


def _write_page(trace: Trace, findings: list[Fault], args: Namespace) -> str:
    """Write the page, and return a sentence that says so."""
    from autograder.traces.masking import mask_keys
    from autograder.views.trace_page import trace_page

    out, source = args.html, args.file
    require_replaceable(out, ".html", ".htm")
    if out.exists() and out.samefile(source):
        raise UnusableInput(f"{out} is the trace itself, so it is not overwritten")
    written = f"The page is written to {one_line(str(out.resolve()))}"
    if not args.show_keys and (masked := mask_keys(trace)):
        note = f"Masked in the page: {plural(masked, 'text')} that may be a key or a password."
        trace.notes.append(note)
        findings, written = trace_faults(trace), f"{note}\n{written}"
    write_whole(out, trace_page(trace, findings, source.name))
    return written
