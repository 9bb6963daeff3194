"""A notebook, with its outputs, as a page of Markdown for Sphinx."""

import re
from collections.abc import Iterator
from html import escape
from typing import Any

from autograder.views.html import stylesheet

_STILL_WORDS = re.compile(r'(<div class="lc-still"><p class="lc-quiet">).*?(</p>)')
_END_OF_ANSWER = re.compile(r"\n\n(?!- )")  # one paragraph, with its list if it has one
_LONG_FENCE = "`" * 8  # longer than any that a cell holds


def raw_html(html: str) -> str:
    return f"{_LONG_FENCE}{{raw}} html\n{html}\n{_LONG_FENCE}"


def notebook_page(cells: list[Any], run_url: str | None, opening: str) -> str:
    """`opening` goes under the title. A widget links to `run_url`, if the browser can run it."""
    title, _, rest = "\n\n".join(_pieces(cells, run_url)).partition("\n")
    return f"{title}\n\n{opening}\n{rest}\n"


def _pieces(cells: list[Any], run_url: str | None) -> Iterator[str]:
    asked = folded = False
    for cell in cells:
        text = cell.source
        if cell.cell_type == "code":
            yield from _code(cell)
            if folded:
                yield raw_html("</details>")
            if folded := asked and bool(cell.outputs):
                asked = False
                yield raw_html('<details class="answer"><summary>Show the answer</summary>')
            if cell.outputs:
                yield raw_html(_outputs(cell.outputs, run_url))
            continue
        if folded and not text.startswith(("#", ">")):  # it opens with the answer
            answer, text = _END_OF_ANSWER.split(f"{text}\n\n", maxsplit=1)
            yield answer
        if folded:
            yield raw_html("</details>")
        asked, folded = "> **Predict.**" in text, False
        is_answer = cell.get("metadata", {}).get("nbgrader", {}).get("solution")
        yield raw_html(f'<p class="to-write">{escape(text)}</p>') if is_answer else text
    if folded:
        yield raw_html("</details>")


def _code(cell: Any) -> list[str]:
    code = f"{_LONG_FENCE}python\n{cell.source}\n{_LONG_FENCE}"
    if cell.get("metadata", {}).get("jupyter", {}).get("source_hidden"):
        comment = re.match(r"# (.*)", cell.source)  # what JupyterLab shows of a folded cell
        title = escape(comment[1]) if comment else "Show the code"
        return [raw_html(f"<details><summary>{title}</summary>"), code, raw_html("</details>")]
    return [code]


def _outputs(outputs: list[Any], run_url: str | None) -> str:
    way = f'<a href="{run_url}">Run the lesson</a>' if run_url else "Install the course"
    still = rf"\1This is a still picture of a widget as it starts. {way} to use its controls.\2"
    shown = []
    for output in outputs:
        data = output.get("data", {})
        if "text/html" in data:
            shown.append(_STILL_WORDS.sub(still, data["text/html"].replace(_inline_style(), "")))
        elif text := output.get("text") or data.get("text/plain"):
            shown.append(f"<pre>{escape(text)}</pre>")
    return f'<div class="output">{"".join(shown).replace("</pre><pre>", "")}</div>'


def _inline_style() -> str:
    return f"<style>{stylesheet()}</style>"
