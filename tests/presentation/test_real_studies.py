"""Pages of studies that are really run."""

import numpy as np
import pandas as pd
import pytest
from presentation.made_up import made_up
from presentation.test_report import Page

from foldwise.drawing.label import Label
from foldwise.drawing.sheet import Sheet
from foldwise.figures.index import read_figure_index
from foldwise.presentation.lesson import fill_lesson


def test_reports_and_their_index_open_with_the_lesson(cli, here):
    cli("run", "-m", "experiment=line,trees", "tracking=off", "figures.dpi=30")
    index = Page((here / "results/report.html").read_text("utf-8"))
    lessons = {
        "line": ("curve_linear", "slope is 1.447 and its intercept 0.2256"),
        "trees": ("tree_id3", "Income gains 0.1981, height 0.07601"),
    }
    for study, (picture, words) in lessons.items():
        [figure] = (one for one in read_figure_index(here / "results" / study) if one.lesson)
        page = Page((here / "results" / study / "report.html").read_text("utf-8"))
        assert figure.name == picture
        assert page.values("alt")[0] == figure.title
        assert page.values("src")[0] in index.values("src")
        assert page.text.index(words) < page.text.index("The verdict")
        assert words in index.text
    assert page.text.index("Gain ratio") < page.text.index("The verdict")


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        ("{dummy|fit} in {braces}", "0.97 in {braces}"),
        ("{dummy|fit} and {knn|cv}", ""),
        ("{dummy|leaves}", ""),
    ],
)
def test_a_lesson_about_what_was_not_run_is_left_out(text, filled):
    assert fill_lesson(text, made_up()) == filled


def test_no_page_or_figure_names_a_rare_level(cli, here, monkeypatch):
    drawn, render = [], Sheet.render

    def record(sheet, dpi):
        texts = {*sheet.figure.findobj(Label), *(text for ax in sheet.axes for text in ax.texts)}
        drawn.extend(text.get_text() for text in texts)
        return render(sheet, dpi)

    monkeypatch.setattr(Sheet, "render", record)
    rng = np.random.default_rng(0)
    people = [f"Zed, {name}" for name in ("Al", "Bo and Cy", "Di (2)")]
    desk = np.repeat(["north", "south", "east", *people], [50, 50, 41, 3, 3, 3])
    y = 9.0 * np.isin(desk, people) + rng.normal(size=150)
    table = pd.DataFrame({"desk": desk, "x": rng.normal(size=150), "y": y})
    table.sample(frac=1, random_state=0).to_csv(here / "a.csv", index=False)
    flags = ("--by", "desk", "model.only=[linear,cart,additive]", "tracking=off", "figures.dpi=30")
    cli("compare", "a.csv", "--target", "y", *flags)
    page = Page((here / "results/report.html").read_text("utf-8")).text
    for text in (page, " ".join(drawn)):
        assert "Zed" not in text
        assert "(rare 1)" in text
        assert "north" in text
