"""Marking in Formgrader, in real Chromium."""

import re
import sys

from playwright.sync_api import expect

from tests.browser.lab import chromium, jupyter
from tests.classroom.helpers import (
    NAME,
    PARTIAL,
    RIGHT,
    STEM,
    WRONG,
    grade,
    grades,
    run,
    saved,
    write_files,
)

ANSWER = "It is <img src=x onerror='window.ran = true'> stateless.\n\n<script>ran = true</script>"
SHEET = "Student,ID,Section,Exercise 1 (9)\nPoints Possible,,,12\nAnn,7,A,\n"


def test_a_mark_survives_regrading_and_reaches_the_export(warm, tmp_path):
    folder, source, file = tmp_path / "class", tmp_path / "in", f"ann_7_8_{NAME}"
    grade(write_files(source, {file: saved(WRONG | {"written": ANSWER})}), folder)
    command = [sys.executable, "-m", "jupyterlab"]
    with chromium() as browser, jupyter(command, tmp_path / "jupyter", cwd=folder) as url:
        base = re.match(r"http://[^/]+", url)[0]
        page = browser.new_page()
        page.route(lambda address: not address.startswith(base), lambda route: route.abort())
        page.goto(url)  # which logs in
        page.goto(f"{base}/formgrader/gradebook/{STEM}/{STEM}")
        page.get_by_text("Submission #1").click()
        expect(page.get_by_text("forgot-tool-use").first).to_be_visible()
        expect(page.get_by_text("<script>ran = true</script>")).to_be_visible()
        assert page.evaluate("window.ran") is None
        page.wait_for_function("window.formgrader?.grades?.loaded && formgrader.comments.loaded")
        for field, text in (("input#written", "1.5"), ("#written-comment", "Nearly.")):
            with page.expect_response(lambda response: response.request.method == "PUT"):
                page.locator(field).fill(text)
                page.locator(field).blur()

        page.goto(f"{base}/formgrader/manage_submissions/{STEM}")
        page.locator("td.autograde a").click()
        expect(page.get_by_text("Successfully autograded")).to_be_visible()
        row = grades(folder)["ann_7"]
        assert (row["auto_score"], row["written_score"]) == (PARTIAL, "1.5")

    grade(write_files(source, {file: saved(RIGHT | {"written": ANSWER})}), folder)
    assert "Nearly." in (folder / "feedback/ann_7" / STEM / f"{STEM}.html").read_text()
    (tmp_path / "canvas.csv").write_text(SHEET)
    assert run("export", "--class", folder, "--canvas", tmp_path / "canvas.csv") == 0
    assert grades(folder, f"export/canvas-{STEM}.csv", "ID")["7"]["Exercise 1 (9)"] == "11.5"
