"""Pictures of notebooks, run, as a learner sees them. Each exercise shows a wrong first answer.

python -m tests.browser.screenshots OUT [--theme light|dark|both] [STEM ...]
"""

import argparse
import tempfile
from pathlib import Path

from autograder.learner.workspace import Workspace
from autograder.material import lessons
from tests.answers import answers, reference, write_notebook
from tests.browser.lab import course

SLICE = 1900


def photograph(lab, path, out):
    lab.page.set_viewport_size({"width": 1100, "height": 16000})
    lab.open(path)
    lab.run_all()
    lab.page.evaluate("jupyterapp.shell.collapseLeft()")
    lab.page.wait_for_timeout(2500)
    last = lab.notebook.locator(".jp-Cell").last.bounding_box()
    for number, top in enumerate(range(0, int(last["y"] + last["height"]), SLICE), 1):
        clip = {"x": 0, "y": top, "width": 1100, "height": SLICE}
        lab.page.screenshot(path=f"{out}-{number}.png", clip=clip)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("stems", nargs="*")
    parser.add_argument("--theme", choices=["light", "dark", "both"], default="both")
    args = parser.parse_intermixed_args()
    chosen = [lesson for lesson in lessons() if lesson.stem in args.stems or not args.stems]
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder, "workspace"))
        workspace.update()
        for lesson in chosen:
            wrong = {a.part: a.code for a in reversed(answers(lesson)) if a.bug}
            cells = wrong | {lesson.parts[0]: reference(lesson)[lesson.parts[0]]}
            write_notebook(workspace.exercise(lesson), lesson, cells)
        for theme in ["light", "dark"] if args.theme == "both" else [args.theme]:
            with course(workspace.root, Path(folder, theme)) as lab:
                lab.page.emulate_media(color_scheme=theme)
                lab.page.goto(f"{lab.base}/loopcourse")
                lab.page.set_viewport_size({"width": 1100, "height": 750})
                lab.page.screenshot(path=args.out / f"welcome-{theme}.png")
                lab.page.goto(f"{lab.base}/lab")
                lab.page.wait_for_selector(".jp-LabShell")
                lab.page.evaluate("async () => { await jupyterapp.restored; }")
                lab.command("apputils:change-theme", theme=f"JupyterLab {theme.title()}")
                for stem in (lesson.stem for lesson in chosen):
                    photograph(lab, f"course/{stem}.ipynb", args.out / f"{stem}-lesson-{theme}")
                    exercise = f"exercises/{stem}/{stem}.ipynb"
                    photograph(lab, exercise, args.out / f"{stem}-exercise-{theme}")


if __name__ == "__main__":
    main()
