"""Marking in Formgrader, in real Chromium."""

import re
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.lab import chromium, jupyter
from tests.classroom.helpers import (
    FULL,
    NAME,
    PARTIAL,
    RIGHT,
    STEM,
    WRITTEN_POINTS,
    WRONG,
    grade,
    grades,
    plus,
    run,
    saved,
    write_files,
)

ANSWER = "It is <img src=x onerror='window.ran = true'> stateless.\n\n<script>ran = true</script>"
TOTAL = plus(FULL, WRITTEN_POINTS)
SHEET = f"Student,ID,Section,Exercise 1 (9)\nPoints Possible,,,{TOTAL}\nAnn,7,A,\n"


@pytest.mark.slow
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
        expect(page.get_by_text(grades(folder)["ann_7"]["bugs"].split()[0]).first).to_be_visible()
        expect(page.get_by_text("<script>ran = true</script>")).to_be_visible()
        assert page.evaluate("window.ran") is None
        page.wait_for_function("window.formgrader?.grades?.loaded && formgrader.comments.loaded")
        for field, text in (("input#written", "1.5"), ("#written-comment", "Nearly.")):
            with page.expect_response(lambda response: response.request.method == "PUT"):
                page.locator(field).fill(text)
                page.locator(field).blur()

        page.goto(f"{base}/formgrader/manage_submissions/{STEM}")
        expect(page.locator("td.student-name")).to_have_text("ann,")
        page.locator("td.autograde a").click()
        expect(page.get_by_text("Successfully autograded")).to_be_visible()
        row = grades(folder)["ann_7"]
        assert (row["auto_score"], row["written_score"]) == (PARTIAL, "1.5")

        refused = []
        page.on("response", lambda it: refused.append(it.url) if it.status == 403 else None)
        page.goto(f"{base}/lab/tree/report.html")
        report = page.frame_locator(".jp-HTMLViewer iframe")
        report.get_by_role("link", name="Exercise 1").click()
        report.get_by_role("link", name="ann_7").first.click()
        expect(report.get_by_text("Nearly.")).to_be_visible()
        expect(report.get_by_role("link", name="feedback page")).to_have_count(0)
        assert not [url for url in refused if "/files/" in url]

        page.unroute_all()
        page.goto((folder / "report.html").as_uri())
        page.get_by_role("link", name="ann_7").first.click()
        page.get_by_role("link", name="feedback page").click()
        expect(page.get_by_text("Marked by your instructor")).to_be_visible()

    grade(write_files(source, {file: saved(RIGHT | {"written": ANSWER})}), folder)
    assert "Nearly." in (folder / "feedback/ann_7" / STEM / f"{STEM}.html").read_text()
    (tmp_path / "canvas.csv").write_text(SHEET)
    assert run("export", "--class", folder, "--canvas", tmp_path / "canvas.csv") == 0
    assert grades(folder, f"export/canvas-{STEM}.csv", "ID")["7"]["Exercise 1 (9)"] == plus(
        FULL, 1.5
    )
