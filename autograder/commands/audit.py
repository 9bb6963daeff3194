"""`loopcourse audit`."""

import shlex
import signal
from argparse import REMAINDER, ArgumentParser, Namespace
from pathlib import Path

from autograder.audit.auditing import audit
from autograder.audit.options import Options
from autograder.audit.scenarios import SCENARIOS
from autograder.audit.tools import NamedTool
from autograder.errors import UnusableInput
from autograder.files import require_replaceable, write_whole
from autograder.views.audit import audit_json, audit_junit, audit_page, audit_text


def configure(parser: ArgumentParser) -> None:
    parser.epilog = f"The scenarios are: {', '.join(each.name for each in SCENARIOS)}."
    for flag, metavar, help in (
        ("--tool", "NAME[=JSON]", "a tool that the model may call; it will really run"),
        ("--only", "SCENARIOS", "run only these, with commas between them"),
        ("--skip", "SCENARIOS", "leave these out"),
        ("--keep-env", "NAME", "pass on a secret or a proxy setting that a tool needs"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=help)
    defaults = Options(command=(), tools=())
    for flag, default, help in (
        ("--max-turns", defaults.max_turns, "the agent must stop an endless run within N turns"),
        ("--timeout", float(defaults.timeout), "seconds for each run"),
        ("--jobs", defaults.jobs, "runs that may start at once; with 1, no two overlap"),
    ):
        help += f" (default {default:g})"
        parser.add_argument(flag, type=type(default), default=default, metavar="N", help=help)
    help = "stall a request: the agent must stop waiting for it within N seconds"
    parser.add_argument("--max-wait", type=float, metavar="N", help=help)
    parser.add_argument("--finish", metavar="NAME", help="the tool that takes the final answer")
    parser.add_argument("--strict", action="store_true", help="count advice as findings")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--html", type=Path, metavar="OUT", help="write a self-contained page")
    parser.add_argument("--junit", type=Path, metavar="OUT", help="write JUnit XML, for CI")
    parser.add_argument(
        "command", nargs=REMAINDER, help="after --, the command that runs the agent"
    )


def run(args: Namespace) -> int:
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command:
        raise UnusableInput("give the agent's command, as in: audit --tool NAME -- python agent.py")
    if args.html:
        require_replaceable(args.html, ".html", ".htm")
    if args.junit:
        require_replaceable(args.junit, ".xml")
    for name in ("SIGTERM", "SIGHUP"):  # end the agents first, as for Ctrl+C
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    limits = "max_turns", "max_wait", "timeout", "jobs"
    same = "only", "skip", "finish", "strict", "keep_env", *limits
    tools = [NamedTool.parse(text) for text in args.tool]
    report = audit(Options(command=command, tools=tools, **{k: getattr(args, k) for k in same}))
    shown = audit_json(report) if args.json else audit_text(report)
    if args.html:
        write_whole(args.html, audit_page(report, shlex.join(command)))
        shown += "" if args.json else f"\nThe page is written to {args.html.resolve()}"
    if args.junit:
        write_whole(args.junit, audit_junit(report))
    print(shown)
    return 0 if report.passed else 1
