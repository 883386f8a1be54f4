import base64
from html.parser import HTMLParser

import pytest
from PIL import Image
from presentation.made_up import AWKWARD, made_up, with_training

from foldwise.figures.options import Drawn
from foldwise.report import tables
from foldwise.report.page import summary_html, write_index, write_report

KINDS = ["leaderboard", "validation", "learning", "confusion", "roc", "boundary", "importance"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return [found[attribute] for _, found in self.elements if attribute in found]


@pytest.fixture
def report(tmp_path):
    def write(result):
        drawn = []
        for kind in reversed(KINDS):
            Image.new("RGB", (30, 20)).save(tmp_path / f"{kind}.png")
            trial = result.training.winner if kind == "boundary" else None
            drawn.append(Drawn(name=kind, kind=kind, title=kind, caption="", trial=trial))
        write_report(result, drawn, tmp_path, tmp_path / "report.html")
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return write


def test_the_report_tells_its_story_in_order(report):
    result = made_up()
    page = Page(report(result))
    story = [
        *result.evaluation.verdict,
        *result.evaluation.findings,
        result.evaluation.protocol,
        "0.9123",
        "All 16 candidates",
        "Fold scores",
        "Two rows have no target.",
        "Copies of a row stay together.",
        "a running number",
        "Precision",
        "0.2062",
        "A penalised fit has no standard errors.",
        "foldwise run",
        "f00d",
        "numpy 2.2",
    ]
    places = [page.text.index(part) for part in story]
    assert places == sorted(places)
    assert page.values("alt") == KINDS
    for part in ("if petal length ≤ 2.45 then stop", "petal length ≤ 2.45 (60 rows)", "0.1981"):
        assert part in page.text


def test_the_report_is_self_contained_and_repeatable(report, tmp_path):
    html = report(made_up())
    page = Page(html)
    embedded = (
        "data:image/png;base64," + base64.b64encode((tmp_path / "roc.png").read_bytes()).decode()
    )
    assert set(page.values("src")) == {embedded}
    assert (set(page.values("width")), set(page.values("height"))) == ({"30"}, {"20"})
    assert set(page.values("href")) <= {"data:,", *(f"#{name}" for name in page.values("id"))}
    assert "script" not in dict(page.elements)
    assert html == report(made_up())


def test_users_text_stays_text(report):
    names = [*AWKWARD, '"><script>alert(1)</script>', "{{ 7 * 7 }}", "<b>"]
    result = made_up(names, names)
    for html in (report(result), summary_html(result)):
        page = Page(html)
        assert not {"b", "script"} & dict(page.elements).keys()
        assert "<b> kind" in page.text
    assert all(name in Page(report(result)).text for name in names)


def test_a_huge_study_gives_a_page_of_bounded_size(report):
    grids = {"logistic": {"C": list(range(1500))}, "cart": {}}
    result = made_up(
        [f"c{k}" for k in range(100)], [f"x{k}" for k in range(5000)], None, 999, grids
    )
    html = report(result)
    assert len(html) < 400_000
    assert "And 4,800 more." in html
    assert len(summary_html(result)) < 4_000


def test_a_failed_candidate_is_listed_with_its_reason():
    result = made_up([])
    trials, last = list(result.training.trials), result.evaluation.ranking[-1]
    trials[last] = trials[last].model_copy(
        update={"status": "failed", "note": "too few rows", "scores": {}, "train_scores": []}
    )
    board = tables.leaderboard(with_training(result, trials=trials), result.evaluation.ranking)
    assert board.rows[-1][2] == "–"
    assert board.rows[-1][-1].endswith("failed; too few rows")
    assert board.rows[board.marked][1] == result.winner.name


def test_a_column_with_no_valid_value_is_dropped():
    result = made_up()
    table = tables.records(result.training.summaries[result.training.best["logistic"]].coefficients)
    assert (table.headings, table.numeric) == (["Term", "Estimate"], [False, True])


def test_the_index_links_each_study(tmp_path):
    write_index({"cosine": made_up([]), "a #1 <b>": made_up()}, tmp_path / "index.html")
    page = Page((tmp_path / "index.html").read_text(encoding="utf-8"))
    assert page.values("href")[1:] == ["./cosine/report.html", "./a%20%231%20%3Cb%3E/report.html"]
    assert "a #1 <b>" in page.text
