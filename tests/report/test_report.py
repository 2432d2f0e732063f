import base64
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

from lipcue import Chain, CueFrontEnd, Resync, Selection
from lipcue.core.files import write_json
from lipcue.data.ctm import read_ctm
from lipcue.data.datadir import DataDir
from lipcue.evaluate.scoring import Score
from lipcue.evaluate.summary import write_scored
from lipcue.jobs.pages import Sources
from lipcue.jobs.stage import Stage, Step
from lipcue.report.decodes import read_decodes
from lipcue.report.page import render
from lipcue.report.sentences import ShiftedStreams
from lipcue.report.twins import resync_pairs

MARKUP = "<script>$x_$&"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, tag, name):
        return [found[name] for kind, found in self.tags if kind == tag and name in found]

    def figure_texts(self):
        """matplotlib draws letters as paths, and keeps each text in a comment."""
        images = [base64.b64decode(url.partition(",")[2]) for url in self.values("img", "src")]
        assert all(ElementTree.fromstring(image).tag.endswith("svg") for image in images)
        return [re.findall(r"<!-- (.*?) -->", image.decode()) for image in images]


def score(work, system, hypotheses, references=None, subset="dev"):
    (folder := work / "exp" / system / f"decode_{subset}").mkdir(parents=True, exist_ok=True)
    references = references or {"u1": list("abcd"), "u2": list("abab")}
    write_scored(
        folder, Score.of(references, {key: list(said) for key, said in hypotheses.items()})
    )


def train(work, system, *transforms, passes=1):
    """Leaves what a step would that the report goes by: a chain, and a record of its options."""
    chain, stage = Chain.starting(CueFrontEnd()), Stage(work / "exp" / system)
    for transform in transforms:
        chain = chain.then(transform)
    stage.run(
        Step("train", {"data": system, "passes": passes}, []), lambda: chain.write(stage.work)
    )


def page_of(work):
    return Page(render(Sources(work)))


def test_only_sections_with_data_appear_and_their_counts_are_right(tmp_path):
    score(tmp_path, "mono", {"u1": "abcd", "u2": "acac"})
    page = page_of(tmp_path)
    assert page.values("h2", "id") == ["systems", "confusions", "worst"]
    assert "75.0" in page.text
    assert "b → c 2" in page.text
    assert "u2 2 wrong of 4" in page.text
    assert "Simulated" not in page.text


def test_every_section_keeps_users_text_as_text_and_fetches_nothing(tmp_path):
    references = {MARKUP: [MARKUP, "a"]}
    train(tmp_path, f"{MARKUP}_raw")
    train(tmp_path, f"{MARKUP}_resync", Resync())
    score(tmp_path, f"{MARKUP}_raw", {MARKUP: "b"}, references)
    score(tmp_path, f"{MARKUP}_resync", {MARKUP: "ba"}, references)
    curve = {"peak": 60, "leads": [0, 60], "scores": [1, 2]}
    maps = [{"name": MARKUP, "labels": [[MARKUP]], "classes": [['"><script>']]}]
    for name, value in {
        "exp/shifts/shifts.json": {"shape": curve},
        "data/train/leads.json": {MARKUP: {"shape": curve | {"interval": [50, 70]}}},
        "exp/som/visemes.json": {"visemes": {'"><script>': [MARKUP]}, "maps": maps},
        f"exp/{MARKUP}/lips/curve.json": [{"epoch": 1, "loss": 2.0, "dev_accuracy": 50}],
    }.items():
        (tmp_path / name).parent.mkdir(parents=True)
        write_json(tmp_path / name, value)
    page = page_of(tmp_path)
    assert len(page.values("h2", "id")) == 7
    assert MARKUP in page.text
    assert "script" not in dict(page.tags)
    links = [url for _, found in page.tags for url in map(found.get, ("src", "href")) if url]
    assert all(url.startswith(("data:", "#")) for url in links)
    bars, leads, _ = page.figure_texts()
    assert {"0.0", "50.0"} < set(bars)
    assert any("60 ms (95%: 50 to 70)" in text for text in leads)


def test_true_hand_positions_get_bars_of_their_own(tmp_path):
    for system, transforms in {"before": [], "after": [Resync()]}.items():
        train(tmp_path, system, *transforms)
        train(tmp_path / "true_positions", system, *transforms)
        score(tmp_path, system, {"u1": "abcd"})
        score(tmp_path / "true_positions", system, {"u1": "abcd", "u2": "ab"})
    tracked, true = page_of(tmp_path).figure_texts()
    assert ("50.0" in tracked, "75.0" in true) == (True, True)


def test_twins_are_known_by_how_they_were_made_and_not_by_name(tmp_path):
    lips = Selection(("lips", "shape"))
    train(tmp_path, "a")
    train(tmp_path, "b", Resync())
    train(tmp_path, "c", lips)
    train(tmp_path, "d", lips, Resync({"shape": 20}))
    train(tmp_path, "a_resync", Resync(), passes=2)
    train(tmp_path, "a_raw", Resync(), lips)
    systems = [path.name for path in (tmp_path / "exp").iterdir()]
    assert resync_pairs(tmp_path / "exp", systems) == [("a", "b"), ("c", "d")]


@pytest.fixture
def work(trained, tmp_path):
    (tmp_path / "exp").mkdir()
    (tmp_path / "data").symlink_to(trained / "data")
    ignored = shutil.ignore_patterns("decode_*")
    shutil.copytree(trained / "exp/tri", tmp_path / "exp/any name", ignore=ignored)
    references = DataDir(trained / "data/dev").references()
    first = min(references)
    score(tmp_path, "any name", references | {first: references[first][3:]}, references)
    return tmp_path


def test_the_worst_sentence_is_drawn_over_its_true_phones(work, trained):
    page, key = page_of(work), DataDir(work / "data/dev").utterances[0]
    assert "Simulated" in page.text
    truth = read_ctm(trained / "corpus/phones.ctm")[key][1:-1]
    assert {phone.label for phone in truth} < set(page.figure_texts()[-1])
    decodes = read_decodes(list(work.glob("exp/*/decode_dev/score.json")))["dev"]
    drawn = ShiftedStreams.find(work, decodes, "dev", Path.exists).of(key)
    errors = sorted(abs(a.start - b.start) for a, b in zip(drawn.phones, truth, strict=True))
    assert errors[len(errors) // 2] < 0.05
    assert (drawn.after.streams["position"][7:] == drawn.before.streams["position"][:-7]).all()


def test_the_page_follows_the_results_and_replaces_only_its_own(lipcue, tmp_path):
    assert "nothing to report" in lipcue("report", tmp_path, fails=True).stderr
    score(tmp_path, "mono", {"u1": "abcd"})
    page, kept = tmp_path / "report.html", tmp_path / "exp/report/report.html"
    page.write_text("mine")
    assert "not written by lipcue" in lipcue("report", tmp_path).stderr
    assert page.read_text() == "mine"
    page.unlink()
    written = kept.stat().st_mtime_ns
    lipcue("report", tmp_path)
    assert (page.read_bytes(), kept.stat().st_mtime_ns) == (kept.read_bytes(), written)
    score(tmp_path, "newcomer", {"u1": "abcd"})
    lipcue("report", tmp_path)
    assert "newcomer" in page.read_text("utf-8")


@pytest.mark.slow
@pytest.mark.requires_program("chromium")
def test_a_browser_draws_every_figure_within_a_narrow_window(lipcue, work):
    lipcue("report", work)
    page = work / "report.html"
    probe = """<script>onload = () => { document.title = [
        [...document.images].every(image => image.naturalWidth > 0), document.images.length,
        document.documentElement.scrollWidth <= innerWidth] }</script>"""
    page.write_text(page.read_text("utf-8") + probe, "utf-8")
    options = ["--headless", "--no-sandbox", "--window-size=500,800", "--dump-dom"]
    command = ["chromium", *options, f"--user-data-dir={work / 'profile'}", page.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert "<title>true,2,true</title>" in shown
