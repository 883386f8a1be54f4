import base64
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image
from presentation.made_up import (
    AWKWARD,
    made_up,
    trial,
    with_evaluation,
    with_held_out,
    with_training,
)

from foldwise.core.records import Contrast, Estimate
from foldwise.core.splits import Reading
from foldwise.figures.options import Drawn
from foldwise.report import candidates, errors, tables
from foldwise.report.page import summary_html, write_index, write_report

KINDS = [
    "effects",
    "leaderboard",
    "validation",
    "learning",
    "confusion",
    "roc",
    "boundary",
    "importance",
]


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
        *result.evaluation.summary,
        *result.evaluation.findings,
        result.metric.meaning,
        *result.evaluation.verdict,
        "0.9123",
        result.evaluation.protocol,
        "All 16 candidates",
        "Fold scores",
        "Two rows have no target.",
        "Copies of a row stay together.",
        "a running number",
        "Pooled precision",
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
    board = candidates.leaderboard(with_training(result, trials=trials), result.evaluation.ranking)
    assert board.rows[-1][3] == "–"
    assert board.rows[-1][2].endswith("failed; too few rows")
    assert board.rows[board.marked][1] == result.winner.name


def test_a_column_with_no_valid_value_is_dropped():
    result = made_up()
    table = tables.records(result.training.summaries[result.training.best["logistic"]].coefficients)
    assert (table.headings, table.numeric) == (["Term", "Estimate"], [False, True])


def test_a_dropped_candidate_shows_its_folds_but_no_mean():
    result = made_up(grids={"knn": {"k": [1, 2]}})
    trials, last = list(result.training.trials), result.evaluation.ranking[-1]
    trials[last] = trial("knn", {}, [0.25, 0.35, *[np.nan] * 3], "accuracy", status="dropped")
    result = with_training(result, trials=trials)
    assert candidates.leaderboard(result, result.evaluation.ranking).rows[-1][2:6] == [
        "dropped",
        *"–––",
    ]
    assert candidates.fold_scores(result, [last])[0].rows == [["knn", "0.2500", "0.3500"]]


def test_a_users_scorer_leads_the_scores_and_is_explained(report):
    result = made_up(grids={"knn": {}})
    result = with_training(result, metric="profit", trials=[trial("knn", {}, [20690.4], "profit")])
    assert candidates.winner_scores(result).rows[0][::3] == ["profit", "20,690"]
    assert result.metric.meaning in Page(report(result)).text


def test_a_winning_blend_shows_its_members_and_the_price_of_the_readable_model(report):
    result = made_up(grids={"logistic": {}, "cart": {}, "blend": {}})
    result = with_training(result, winner=2, readable=0, members={0: 0.25, 1: 0.75})
    price = Contrast(outcome="worse", excess=Estimate(value=0.12, low=0.031, high=0.2))
    result = with_evaluation(result, reference=2, readability=price, contrasts={0: price})
    assert [row[:2] for row in candidates.members(result, 2).rows] == [
        ["cart", "75%"],
        ["logistic", "25%"],
    ]
    assert not candidates.members(result, 1).rows
    page = Page(report(result))
    assert "3.1% to 20%" in page.text
    models = [found for _, found in page.elements if found.get("class") == "model"]
    assert ["open" in found for found in models] == [True, True, False]
    assert page.text.index("blend (winner)") < page.text.index("logistic (best readable)")


def test_both_readings_are_scored():
    result, none = made_up(), np.zeros(0)
    reading = Reading(label="new shops", usual="shops seen before", folds=none, groups=none)
    splits = result.preparation.splits.model_copy(update={"alternative": reading})
    result = replace(result, preparation=result.preparation.model_copy(update={"splits": splits}))
    result = with_evaluation(result, alternative=Estimate(value=0.7, low=None, high=None))
    assert candidates.readings(result).rows == [
        ["shops seen before", "0.9123", "0.8500 to 0.9600"],
        ["new shops", "0.7000", "–"],
    ]


def test_the_chosen_cutoff_and_rare_classes_are_marked():
    line = {"flagged": 0.2, "found": 0.5, "right": 0.4, "lift": 2.5}
    cutoffs = [line | {"cutoff": cut, "chosen": cut < 0.5} for cut in (0.5, 0.1667)]
    table = errors.cutoffs(with_evaluation(made_up("ab"), cutoffs=cutoffs))
    assert table.rows[table.marked] == ["chosen: 0.167", "20%", "50%", "40%", "2.50"]
    remarks = [row[-1] for row in errors.classes(with_held_out(made_up(), rare=[2])).rows]
    assert remarks == ["", "", "too few rows to judge"]


def test_subgroups_have_a_line_each_unless_they_could_be_one_person():
    levels, rows = ["east", "Ann Lee"], np.arange(150) % 50
    result = with_held_out(made_up(), rows=rows, subgroups={"desk": (levels, 1 * (rows < 2))})
    found = [
        {"column": "desk", "level": level, "measure": name, "value": 0.5, "low": 0.4, "high": 0.6}
        for level in levels
        for name in ("accuracy", "error rate")
    ]
    [(_, [table], hidden)] = errors.subgroups(with_evaluation(result, subgroups=found))
    assert table.rows == [["east", "48", "0.500\n(0.400 to 0.600)", "50%\n(40% to 60%)"]]
    assert hidden == 1


def test_the_index_links_each_study(tmp_path):
    write_index({"cosine": made_up([]), "a #1 <b>": made_up()}, tmp_path, tmp_path / "index.html")
    page = Page((tmp_path / "index.html").read_text(encoding="utf-8"))
    assert page.values("href")[1:] == ["./cosine/report.html", "./a%20%231%20%3Cb%3E/report.html"]
    assert "a #1 <b>" in page.text
