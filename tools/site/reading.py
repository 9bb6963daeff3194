"""The pages to read, made by Sphinx from the notebooks and the Markdown that the project has."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

from autograder.browser import LAST_BROWSER_LESSON
from autograder.material import GLOSSARY, ROOT, Lesson, lessons
from autograder.notebook import Cell
from autograder.runner.grading import grade
from autograder.runner.submission import Submission
from autograder.views.html import part_html, stylesheet
from autograder.views.widgets.ship_a_project import recorded_run
from tools.site.notebook_page import notebook_page, raw_html
from tools.site.npm import npm_package

PAGES = Path(__file__).parent / "pages"
_MERMAID = "11.16.1"  # as in JupyterLab
_LESSON_OPENING = "Run this lesson", "Or read it here, where every cell has already been run."
_EXERCISE_OPENING = "Do this exercise", "On this page you can read it, but not type or run code."
_FIGURES = ROOT / "docs" / "figures.md"
_SPACE_BEFORE_UNIT = re.compile(r"(?<=\d) (?=(?:m?s|MB)\b)")
_LINK_TO_NOTEBOOK = re.compile(r"(\]\([\w./]+)\.ipynb\b")
_LINK = re.compile(r"\]\((?!\w+:|#)([\w./-]+)(?:#[\w-]*)?\)")


def build_pages(out: Path, work: Path) -> None:
    source = work / "pages"
    shutil.copytree(PAGES, source)
    mermaid = npm_package("mermaid", _MERMAID, work) / "dist" / "mermaid.min.js"
    shutil.copy(mermaid, source / "_static")
    (source / "_static" / "course.css").write_text(stylesheet(), encoding="utf-8")
    for path, text in _pages(work).items():
        page = source / path.relative_to(ROOT).with_suffix(".md")
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(_LINK_TO_NOTEBOOK.sub(r"\1.md", text), encoding="utf-8")
        for link in _LINK.findall(text):  # pictures, and other files that a page links to
            if (path.parent / link).is_file() and not link.endswith((".md", ".ipynb")):
                (page.parent / link).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path.parent / link, page.parent / link)
    options = ["--quiet", "--fail-on-warning", "--doctree-dir", str(work / "doctrees")]
    subprocess.run([sys.executable, "-m", "sphinx", *options, source, out], check=True)


def _pages(work: Path) -> dict[Path, str]:
    """Each page's text, by the path that its source has in the project, so that links work."""
    written = [ROOT / "README.md", ROOT / "CHANGELOG.md", GLOSSARY, *ROOT.glob("docs/*.md")]
    pages = {path: path.read_text(encoding="utf-8") for path in written}
    pages[_FIGURES] = _SPACE_BEFORE_UNIT.sub("\N{NO-BREAK SPACE}", pages[_FIGURES])
    pages[ROOT / "index.md"] = _front_page(pages[ROOT / "README.md"])
    for lesson in lessons():
        pages[lesson.lesson_path] = _page(lesson, lesson.lesson_path, _run(lesson, work))
        exercise = nbformat.read(lesson.exercise_path, 4)
        pages[lesson.exercise_path] = _page(lesson, lesson.exercise_path, exercise)
    return pages


def _run(lesson: Lesson, work: Path) -> Any:
    notebook = nbformat.read(lesson.lesson_path, 4)
    (work / lesson.stem).mkdir()
    ours = ("ANTHROPIC_", "OPENAI_", "LOOPCOURSE_")  # a build must never reach a real model
    environment = {name: it for name, it in os.environ.items() if not name.startswith(ours)}
    kernel = NotebookClient(notebook, timeout=600, extra_arguments=["--log-level=ERROR"])
    return kernel.execute(cwd=work / lesson.stem, env=environment)


def _page(lesson: Lesson, path: Path, notebook: Any) -> str:
    name = path.relative_to(ROOT)
    top = "../" * (len(name.parts) - 1)
    url: str | None = f"{top}lite/lab/index.html?path={name.as_posix()}"
    verb, note = _LESSON_OPENING if path == lesson.lesson_path else _EXERCISE_OPENING
    button = f'<a class="button" href="{url}">{verb} in your browser</a>'
    opening = raw_html(f'<p class="opening">{button} <span>{note} </span></p>')
    if lesson.number > LAST_BROWSER_LESSON:
        url = None
        opening = (
            ":::{note}\nYou can read this here. Its frameworks do not run in a browser, so to run "
            f"it, [install the course]({top}docs/browser.md#moving-to-an-installed-course).\n:::"
        )
    page = notebook_page(notebook.cells, url, opening)
    # The progress page exists only beside a learner's own work.
    return re.sub(r"\[([^]]+)\]\(/loopcourse\)", r"\1 in JupyterLab", page)


def _failed_check() -> str:
    """The real verdict on exercise 1's broken loop."""
    lesson = lessons()[0]
    broken = next(each for each in lesson.exercise if each.grade_id == "given-broken_agent")
    cell = Cell(1, "code", broken.source.replace("broken_agent", "fixed_agent"))
    (result,) = grade(Submission(lesson, [*lesson.solution, cell]), only="fixed_agent").parts
    return part_html(result)


def _front_page(readme: str) -> str:
    """With the README's own table of the lessons, and the manual's pages in its order."""
    listed = re.findall(r"(?m)^\| \[[^]]+\]\((docs/[\w-]+)\.md\)", readme)
    manual = dict.fromkeys([*listed, *sorted(f"docs/{it.stem}" for it in ROOT.glob("docs/*.md"))])
    notebooks = [
        f"{each.number}. {each.title} <course/{each.stem}>\n"
        f"Exercise {each.number} <exercises/{each.stem}/{each.stem}>"
        for each in lessons()
    ]
    parts = {
        "LESSONS": readme.partition("## The lessons\n")[2].partition("|\n\n")[0] + "|",
        "AGENT": raw_html(f'<div class="lc">{recorded_run()}</div>'),
        "CHECK": raw_html(f'<div class="lc">{_failed_check()}</div>'),
        "NOTEBOOKS": "\n".join(notebooks),
        "MANUAL": "\n".join(manual),
    }
    page = (PAGES / "index.md").read_text(encoding="utf-8")
    return re.sub(r"\{\{(\w+)\}\}", lambda found: parts[found[1]], page)
