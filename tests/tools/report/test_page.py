import json
import shutil

import pytest
from playwright.sync_api import sync_playwright

from streamload.corpora import Dataset, Row, Skipped
from streamload_tools import report as reports
from streamload_tools.evaluation.overlap import Overlap
from streamload_tools.evaluation.results import Selected
from streamload_tools.evaluation.scores import Tally
from streamload_tools.evaluation.summary import summarise
from streamload_tools.evaluation.trial import Answer, RowPrediction

MARKUP = "<b id=user>{{ 7 * 7 }}</b>"
LABELS = [MARKUP, "calm\x1b[31m", "怒り"]


def report_of(labels):
    """A model that always gives the first label, on data with markup in all of its text."""
    probabilities = dict(zip(LABELS, (0.6, 0.3, 0.1), strict=True))
    answer = Answer("ok", LABELS[0], probabilities, {"svm": probabilities})
    rows = [
        Row(MARKUP, None, label, f"{MARKUP}{number}", MARKUP, columns={"sex": MARKUP})
        for number in range(6)
        for label in labels or [None]
    ]
    tally = Tally([RowPrediction(row, "", answer) for row in rows], labels)
    source = Dataset(rows, [Skipped(MARKUP, MARKUP)])
    overlap = Overlap(by_model={rows[0].speaker_id})
    report = summarise(tally, overlap, source, method="cross_validation", task="mood")
    report.method_a = Selected([MARKUP, "flux"], [[0.4, -0.1]], [[MARKUP]], {1: 9.0, 2: 4.0})
    report.settings = {"data": [MARKUP]}
    return report


@pytest.mark.parametrize("labels", [LABELS, []], ids=["labelled", "unlabelled"])
def test_the_page_stands_alone_fits_a_phone_and_keeps_users_text_as_text(tmp_path, labels):
    if not (executable := shutil.which("chromium")):
        pytest.skip("needs a browser: install chromium")
    path, asked = reports.write(report_of(labels), tmp_path), []
    with sync_playwright() as driver, driver.chromium.launch(executable_path=executable) as browser:
        page = browser.new_page(viewport={"width": 400, "height": 800})
        page.on("request", lambda request: asked.append(request.url))
        page.goto(path.as_uri())
        assert asked == [path.as_uri()]
        assert page.locator("#user").count() == 0
        assert MARKUP in page.get_by_role("note").first.inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert page.get_by_role("img").count() == (2 if labels else 1)
        figures = page.locator(".figures b").all_inner_texts()
    stored = json.loads(path.with_suffix(".json").read_bytes())
    assert figures[0] == ("33.3 %" if labels else "100.0 %")
    assert stored["uar"] == (pytest.approx(1 / 3) if labels else None)


def test_the_summary_sends_no_control_codes_to_a_terminal():
    text = reports.summary(report_of([]))
    assert "calm\\x1b[31m" in text
    assert "\x1b" not in text
