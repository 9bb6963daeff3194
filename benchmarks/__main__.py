"""Time everything: python -m benchmarks [GROUP ...] [--lessons N ...]

Times are medians. In brackets is the ratio to `python -c "import anthropic"`, timed beside them.
"""

import argparse
import compileall
import os
import sysconfig

from autograder.environment import expose_scripts
from autograder.material import ROOT, Lesson, lesson_named, lessons
from benchmarks import (
    audit,
    checks,
    classroom,
    commands,
    install,
    relay,
    release,
    scripted_model,
    traces,
)
from benchmarks.timing import heading, import_time, row

GROUPS = (
    "checks",
    "commands",
    "traces",
    "model",
    "relay",
    "audit",
    "defaults",
    "class",
    "release",
    "install",
)
BY_NAME = "defaults", "install"


def report_classes(chosen: list[Lesson]) -> None:
    ours = "Lesson", "Students", "Wall", "CPU", "Memory", "Regrade"
    heading(*ours, "Stock takes", "Stock on a trivial assignment takes")
    sizes = [(lesson, 200, 5) for lesson in chosen]
    sizes += [(lesson, 3000, 0) for lesson in chosen if lesson.number == 2]  # the quickest
    for lesson, students, sample in sizes:
        it = classroom.measure(lesson, students, sample)
        costs = f"{it.ours.wall:.1f} s", f"{it.ours.cpu:.1f} s", f"{it.peak_mb:.0f} MB"
        stock = (cost.times(it.ours) if cost else "" for cost in (it.stock, it.trivial))
        row(lesson.number, f"{students:,}", *costs, it.regrade.times(it.ours, 2), *stock)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "groups", nargs="*", metavar="GROUP", help=f"of {GROUPS}; default: all but {BY_NAME}"
    )
    parser.add_argument("--lessons", nargs="+", metavar="N", type=lesson_named, default=lessons())
    args = parser.parse_args()
    if set(args.groups) - set(GROUPS):
        parser.error(f"the groups are {', '.join(GROUPS)}")
    expose_scripts()
    for folder in (ROOT / "autograder", sysconfig.get_path("purelib")):
        compileall.compile_dir(folder, quiet=2)  # both sides of every ratio have bytecode
    print(f"{os.cpu_count()} cores; `import anthropic` takes {import_time():.2f} s")
    groups = args.groups or set(GROUPS) - set(BY_NAME)
    if "checks" in groups:
        checks.report(args.lessons)
    if "commands" in groups:
        commands.report()
    if "traces" in groups:
        traces.report()
    if "model" in groups:
        scripted_model.report()
    if "relay" in groups:
        relay.report()
    if "audit" in groups:
        audit.report_times()
    if "defaults" in groups:
        audit.report_defaults()
    if "class" in groups:
        report_classes(args.lessons)
    if "release" in groups:
        release.report(args.lessons)
    if "install" in groups:
        install.report()


main()
