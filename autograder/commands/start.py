"""`loopcourse start`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from autograder.errors import UnusableInput
from autograder.learner.workspace import DEFAULT, Workspace, enclosing

MAX_DOLLARS, MAX_TURNS = 1.0, 100


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", type=Path, metavar="DIR", help="your workspace (default: workspace)"
    )
    parser.add_argument("--no-launch", action="store_true", help="do not open JupyterLab")
    live = parser.add_argument_group("a real model")
    live.add_argument(
        "--live",
        action="store_true",
        help="run demonstrations and your own agent on the real API, with ANTHROPIC_API_KEY",
    )
    live.add_argument(
        "--max-dollars", type=float, metavar="D", help=f"spending cap (default {MAX_DOLLARS:.2f})"
    )
    live.add_argument(
        "--max-turns", type=int, metavar="N", help=f"cap on model calls (default {MAX_TURNS})"
    )
    live.add_argument("--base-url", metavar="URL", help="a compatible server to use instead")
    live.add_argument("--model", help="the model to ask that server for")


def run(args: Namespace) -> int:
    live_options = args.max_dollars, args.max_turns, args.base_url, args.model
    if not args.live and any(option is not None for option in live_options):
        raise UnusableInput("--max-dollars, --max-turns, --base-url and --model go with --live")
    if args.live and args.no_launch:
        raise UnusableInput(
            "--live lasts as long as JupyterLab runs, so it cannot go with --no-launch"
        )
    here = None if args.folder else enclosing(Path.cwd())
    workspace = here or Workspace((args.folder or DEFAULT).resolve())
    settings = {}
    if args.live:
        from autograder.learner.live import go_live

        dollars = MAX_DOLLARS if args.max_dollars is None else args.max_dollars
        turns = MAX_TURNS if args.max_turns is None else args.max_turns
        settings = go_live(workspace.root / "traces", dollars, turns, args.base_url, args.model)
    for news in workspace.update():
        print(news)
    print(f"Your workspace is {workspace.root}", flush=True)
    if not args.no_launch:
        from autograder.learner.lab import open_lab

        open_lab(workspace, settings)
    return 0
