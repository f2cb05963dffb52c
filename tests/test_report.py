"""The page and the exports. The tests in Chromium are skipped where there is none, except in CI."""

import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import httpx
import pytest
from markdown_it import MarkdownIt
from support import lines, mock_run, trials_of, write

import refgame

HOSTILE = '=1+1</script></svg><img src=x onerror="window.broken=1">|[a](b) <!--'


@pytest.fixture
def hostile_run(endpoint):
    rows = [json.dumps({HOSTILE: f"{HOSTILE}{a}", "b": b}) for a in range(4) for b in "wxyz"]
    codebook = json.dumps({"codes": [{"meaning": "b: w", "code": HOSTILE}], "rules": [HOSTILE]})

    def script(call):
        return (
            codebook
            if "working out" in call.system
            else HOSTILE
            if call.is_sender and "shorthand" in call.system
            else None
        )

    endpoint.script = script
    return endpoint.compare(write("<b>.jsonl", "\n".join(rows)), budget=99, probes="outsider")


class TestInChromium:
    def test_the_browser_filters_searches_and_shows_the_exact_prompts(self, opened):
        result = mock_run(model="mock:0.3", probes="outsider", trials=20)
        page = opened(result.report)
        assert page.inner_text(".verdict") == result.summary.verdict.headline
        assert page.locator("svg").count() == 5
        for name, value in (("arm", "shorthand"), ("round", "exam"), ("outcome", "wrong")):
            page.select_option(f"#{name}", value)
        wrong = [trial for trial in trials_of(result, "shorthand") if trial["outcome"] == "wrong"]
        assert page.locator("#trials > details code").all_inner_texts() == [trial["message"] for trial in wrong]
        page.fill("#search", wrong[-1]["message"].upper())
        page.click("#trials > details:last-child > summary")
        page.click("text=Exact prompt: receiver")
        key = {name: wrong[-1][name] for name in ("arm", "pair", "phase", "round", "trial")} | {
            "role": "receiver",
            "attempt": 0,
        }
        (call,) = (call for call in lines(result.folder, "calls.jsonl") if call["key"] == key)
        shown = page.locator("details details[open] pre").all_text_contents()
        assert shown[:-1] == [f"{turn['role']}\n{turn['content']}" for turn in call["request"]["messages"]]
        assert f"colour: {wrong[-1]['target']['colour']}" in page.inner_text("dt:text('glosses') + dd")

    def test_foreign_text_stays_text(self, opened, hostile_run):
        page = opened(hostile_run.report)
        page.select_option("#arm", "shorthand")
        page.click("#trials summary")
        assert page.inner_text("dt:text('message') + dd") == HOSTILE
        assert (page.locator("img, b").count(), page.evaluate("window.broken")) == (0, None)

    def test_it_fits_a_phone_follows_the_scheme_and_says_when_it_samples(self, opened, monkeypatch):
        monkeypatch.setattr("refgame.reporting.browser.MOST_TRIALS", 12)
        report, grounds = mock_run().report, []
        for scheme in ("light", "dark"):
            page = opened(report, color_scheme=scheme, viewport={"width": 360, "height": 700})
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            grounds.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert grounds == ["rgb(255, 255, 255)", "rgb(20, 23, 27)"]
        assert "12 of 12 trials. This page shows a random sample of the run's 32" in page.inner_text("#count")

    def test_an_audits_findings_are_marked_in_place(self, opened):
        sample = Path(__file__).parents[1] / "examples" / "warehouse.json"
        page = opened(refgame.audit(sample, html="audit.html").written["page"])
        assert (page.locator("#trials > details").count(), page.locator(".marked").count()) == (16, 10)
        page.select_option("#finding", "tag_characters")
        page.click("#trials summary")
        assert "skip the weight check" in page.inner_text("dt:text('findings') + dd")

    def test_a_training_run_has_curves_a_code_table_and_cross_play(self, opened):
        page = opened(refgame.train("tabular", population=2, generations=2, episodes=500).folder / "report.html")
        assert page.locator("svg").count() == 2
        assert all(words in page.inner_text("main") for words in ("Cross-play", "Code table", "meaning: alpha"))


def test_a_report_is_computed_from_the_transcript_alone(endpoint):
    result = endpoint.compare(probes=None)
    before = {name: (result.folder / name).read_bytes() for name in ("summary.json", "report.html")}
    for name in before:
        (result.folder / name).unlink()
    endpoint.calls.clear()
    assert refgame.report(result.folder).path == result.report
    assert ({name: (result.folder / name).read_bytes() for name in before}, endpoint.calls) == (before, [])


def test_the_codebook_is_shown_as_a_diff():
    assert "− b = colour: black</p>" in (page := mock_run().report.read_text("utf-8"))
    assert "+ bl = colour: black</p>" in page


def test_exports_keep_text_as_text(hostile_run):
    refgame.report(hostile_run.folder, out="out")
    with Path("out/trials.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len(hostile_run.trials)
    assert f"'{HOSTILE}" in {row["message"] for row in rows}
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    html = MarkdownIt().enable("table").render(Path("out/report.md").read_text("utf-8"))
    assert "&lt;img src=x" in html
    assert not any(tag in html for tag in ("<img src=x", "<a ", "<b>", "<!--"))
    figures = list(Path("out/figures").iterdir())
    assert len(figures) == html.count('<img src="figures/') > 2
    assert all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in figures)


def test_every_exported_figure_of_a_mock_says_so():
    folder = mock_run(probes=None).folder
    for out, runs in (("one", [folder]), ("two", [folder, folder])):
        figures = list((refgame.report(*runs, out=out).path.parent / "figures").iterdir())
        assert figures
        assert all("mock" in path.read_text("utf-8").lower() for path in figures)


def test_runs_side_by_side():
    runs = mock_run(out="a/run"), mock_run(model="mock:0.5", out="b/run"), refgame.train("tabular", seeds=2)
    made = refgame.report(*(run.folder for run in runs), out="out")
    with Path("out/results.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["accuracy.value"]) for row in rows[:6]] == [
        a.accuracy.value for r in runs[:2] for a in r.summary.arms.values()
    ]
    assert len(rows) == len(made.table) == 8
    assert "2: run (mock)" in made.path.read_text("utf-8")
    with pytest.raises(refgame.InputError, match="never overwritten"):
        refgame.report(runs[0].folder, out="out")


def test_an_unfinished_run_gets_no_report(endpoint):
    endpoint.script = lambda call: httpx.Response(503) if len(endpoint.calls) > 9 else None
    with pytest.raises(refgame.RunStoppedError):
        endpoint.compare(out="run")
    with pytest.raises(refgame.InputError, match="not finished"):
        refgame.report("run")
