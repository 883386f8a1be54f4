import subprocess
import sys
from itertools import combinations

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.transforms import Bbox
from PIL import Image
from presentation.made_up import AWKWARD, LONG, made_up, tree, trial, with_evaluation, with_training

from foldwise.core.records import ModelSummary
from foldwise.drawing import style
from foldwise.drawing.fonts import LATIN, fonts_for
from foldwise.drawing.label import Label, _outline
from foldwise.drawing.sheet import NARROW
from foldwise.figures import effects, gallery, methods, predictions, scores, trees, validation
from foldwise.figures.gallery import draw_all
from foldwise.figures.options import FigureOptions

EXTRAS = FigureOptions(extras=["panel", "folds", "losses"], dpi=50)


@pytest.fixture
def styled():
    with style.house_style(fonts_for(AWKWARD)):
        yield


@pytest.fixture
def written(monkeypatch):
    """Every line of text that reaches the renderer."""
    lines, draw_text = [], RendererAgg.draw_text

    def record(renderer, gc, x, y, text, font, angle, ismath=False, mtext=None):
        assert not ismath
        lines.append(text)
        draw_text(renderer, gc, x, y, text, font, angle, ismath, mtext)

    def record_outline(text, *alignment):
        lines.extend(text.split("\n"))
        return _outline(text, *alignment)

    monkeypatch.setattr(RendererAgg, "draw_text", record)
    monkeypatch.setattr("foldwise.drawing.label._outline", record_outline)
    return lines


def test_a_classification_gets_each_of_its_figures(tmp_path):
    before = matplotlib.rcParams.copy()
    result = made_up()
    drawn = draw_all(result, EXTRAS, tmp_path / "new")
    assert {figure.kind for figure in drawn} == {
        *("boundary", "validation", "tree", "loss", "leaderboard", "learning", "confusion", "roc"),
        *("precision_recall", "calibration", "importance", "panel", "folds", "losses"),
        *("effects", "terms"),
    }
    assert {path.stem for path in (tmp_path / "new").iterdir()} == {f.name for f in drawn}
    assert {f.trial: f.name for f in drawn if f.kind == "boundary"} == {
        index: f"boundary_{result.training.trials[index].slug}"
        for index in result.training.summaries
    }
    assert {f.model for f in drawn if f.kind == "validation"} == {"logistic", "svm", "cart"}
    for key in ("font.size", "font.family", "text.parse_math", "axes.spines.top"):
        assert matplotlib.rcParams[key] == before[key]


def test_what_a_result_lacks_is_skipped(tmp_path):
    result = made_up(grids={"knn": {}})
    labels = result.training.held_out.prediction._replace(probabilities=None)
    held_out = result.training.held_out.model_copy(update={"prediction": labels})
    bare = with_training(
        result, held_out=held_out, summaries={}, importance=[], learning_curve=[], effects=[]
    )
    drawn = draw_all(bare, FigureOptions(extras=["panel"], dpi=50), tmp_path)
    assert [figure.kind for figure in drawn] == ["leaderboard", "confusion"]


@pytest.mark.parametrize(
    "result",
    [
        made_up(AWKWARD, AWKWARD, AWKWARD),
        made_up([], LONG, LONG),
        made_up(LONG[:2], LONG[:1]),
        made_up([f"{k:03}" for k in range(100)], [f"x{k}" for k in range(5000)], rows=900),
    ],
    ids=["awkward", "long", "one feature", "huge"],
)
@pytest.mark.usefixtures("styled")
def test_no_text_is_clipped_or_overlaps(result):
    for painter in (*gallery.STANDARD, predictions.panel):
        for drawn, sheet in painter(result):
            sheet.render(72)
            boxes = _boxes(sheet)
            page = sheet.figure.bbox.padded(0.5)
            assert Bbox.union([page, *boxes.values()]).bounds == pytest.approx(page.bounds), drawn
            level = [text for text in boxes if text.get_rotation() in (0, 90)]
            for one, other in combinations(level, 2):
                assert not boxes[one].padded(-1).overlaps(boxes[other].padded(-1)), (one, other)


def _boxes(sheet):
    texts = {*sheet.figure.findobj(Label), *(text for ax in sheet.axes for text in ax.texts)}
    return {text: text.get_window_extent() for text in texts if text.get_text()}


@pytest.mark.usefixtures("styled")
def test_each_figure_or_its_tiles_fit_a_phone():
    """At 390 pixels, a sheet of 410 points shows its ten-point text at nine pixels."""
    kinds = set()
    for painter in (*gallery.STANDARD, predictions.panel):
        for drawn, sheet in painter(made_up("ab")):
            shares = [right - left for left, _, right, _ in sheet.tiles] or [1]
            assert max(shares) * sheet.figure.get_figwidth() * 72 < NARROW + 54, drawn
            kinds.add(drawn.kind)
    assert "gains" in kinds


@pytest.mark.usefixtures("styled")
def test_the_drivers_share_a_scale_on_which_their_values_can_be_read():
    result = made_up()
    sheet = next(effects.effects(result)).sheet
    assert sheet.frames[0].y == sheet.frames[1].y
    tick = next(text for text in sheet.figure.findobj(Label) if text.get_text() == "10%")
    height = tick.get_transform().transform(tick.get_position())[1]
    lines = [one for one in sheet.figure.artists if getattr(one, "get_marker", str)() == "o"]
    for line, effect in zip(lines, result.training.effects, strict=True):
        assert list(line.get_xdata()) == effect.values
        assert line.get_transform().transform(line.get_xydata())[1, 1] == pytest.approx(height)
    assert not list(effects.effects(with_evaluation(result, summary=["Rely on none."])))


@pytest.mark.usefixtures("styled")
def test_a_users_score_is_not_taken_for_a_share():
    result = made_up(grids={"knn": {"k": [1, 2]}})
    trials = [trial("knn", {"k": k}, [40.0 * k], "profit") for k in (1, 2)]
    picture = next(validation.validation(with_training(result, trials=trials, metric="profit")))
    assert picture.sheet.ax.get_ylim()[1] > 80


def test_users_text_is_drawn_literally(tmp_path, written, monkeypatch):
    """A missing glyph would warn, and so fail."""
    monkeypatch.setattr(gallery, "STANDARD", (predictions.predictions,))
    draw_all(made_up([*AWKWARD, "한국어", "ねこ"], grids={"knn": {}}), FigureOptions(), tmp_path)
    assert {*AWKWARD[:-1], "a b c", "한국어", "ねこ"} <= set(written)
    assert any("held at sepal length\xa0=\xa05.8" in text for text in written)


def test_the_large_font_is_used_only_when_needed():
    assert fonts_for(["Größe", "θ ≤ 5", "Цена\n"])["font.family"] == [LATIN]
    assert len(fonts_for(["价格"])["font.family"]) == 2


def test_a_reused_sheet_gives_the_picture_that_a_new_one_would(tmp_path, monkeypatch):
    monkeypatch.setattr(gallery, "STANDARD", (predictions.predictions,))
    result = made_up(grids={"knn": {"k": [1, 2]}})
    first, last = result.evaluation.ranking
    surface = result.training.summaries[first].surface
    both = {
        first: ModelSummary(surface=surface, fit={}, support=np.arange(50)),
        last: ModelSummary(surface=surface.T % 2, fit={}, support=np.arange(90, 99)),
    }
    pictures = []
    for folder, shown in (("both", both), ("one", {last: both[last]})):
        drawn = draw_all(with_training(result, summaries=shown), FigureOptions(), tmp_path / folder)
        pictures.append((tmp_path / folder / f"{drawn[-1].name}.png").read_bytes())
    assert pictures[0] == pictures[1]


@pytest.mark.usefixtures("styled")
def test_regions_have_the_colour_of_their_class_where_it_is_predicted():
    result = made_up(rows=5, grids={"knn": {}})
    sheet = next(predictions.predictions(result)).sheet
    image = sheet.render(100)
    for label, place in enumerate([(-0.5, -0.95), (0.95, 0), (-0.5, 0.95)]):
        x, y = sheet.ax.transData.transform(place)
        pixel = image.getpixel((int(x), int(image.height - y)))
        np.testing.assert_allclose(np.array(pixel) / 255, style.tint(label), atol=0.01)


def test_other_formats_hold_the_heading_and_no_date(tmp_path, monkeypatch):
    monkeypatch.setattr(gallery, "STANDARD", (predictions.predictions,))
    result, options = made_up(AWKWARD[:2], grids={"knn": {}}), FigureOptions(formats=["svg", "pdf"])
    for folder in ("a", "b"):
        draw_all(result, options, tmp_path / folder)
    for kind in ("png", "svg", "pdf"):
        first, second = (tmp_path / folder / f"boundary_knn.{kind}" for folder in "ab")
        assert first.read_bytes() == second.read_bytes()
    assert "<!-- knn -->" in (tmp_path / "a/boundary_knn.svg").read_text(encoding="utf-8")
    with Image.open(tmp_path / "a/boundary_knn.png") as image:
        assert image.info["dpi"] == pytest.approx((110, 110), abs=0.1)


def test_candidates_with_one_slug_get_a_file_each(tmp_path, monkeypatch):
    monkeypatch.setattr(gallery, "STANDARD", (predictions.predictions,))
    result = made_up(grids={"knn": {"weight": ["甲", "乙", "a", "A"]}})
    summary = result.training.summaries[result.training.winner]
    result = with_training(result, summaries=dict.fromkeys(range(4), summary))
    drawn = draw_all(result, FigureOptions(dpi=40), tmp_path)
    assert len({figure.name.casefold() for figure in drawn}) == len(list(tmp_path.iterdir())) == 4


def test_a_picture_that_cannot_be_written_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(gallery, "STANDARD", (predictions.predictions,))
    (tmp_path / "boundary_knn.png").mkdir()
    with pytest.raises(OSError, match="boundary_knn"):
        draw_all(made_up(grids={"knn": {}}), FigureOptions(dpi=40), tmp_path)


@pytest.mark.usefixtures("styled")
def test_a_validation_curve_spans_nine_orders_of_magnitude():
    errors = {1: 0.4077, 4: 0.0432, 15: 1.81e8}
    result = with_training(
        made_up([], grids={"polynomial": {"degree": list(errors)}}),
        trials=[
            trial("polynomial", {"degree": d}, [e], "rmse", named=True) for d, e in errors.items()
        ],
    )
    sheet = next(validation.validation(result)).sheet
    ax = sheet.ax
    assert ax.get_yscale() == "log"
    np.testing.assert_allclose(ax.lines[0].get_xydata(), list(errors.items()))
    assert ax.lines[1].is_dashed()
    board = next(scores.leaderboard(result)).sheet
    for labels in (sheet.frames[0].y.labels, board.frames[0].x.labels):
        assert len(labels) >= 4
        assert all(label.startswith("10") for label in labels)


@pytest.mark.usefixtures("styled")
def test_a_validation_curve_has_a_line_for_each_value_of_the_other_parameters():
    result = made_up(grids={"svm": {"gamma": [0.1, 1.0], "C": [0.1, 1.0, 10.0]}})
    ax = next(validation.validation(result)).sheet.ax
    means = [np.mean(each.scores["accuracy"]) for each in result.training.trials]
    assert ax.get_xlabel() == "C (log scale)"
    np.testing.assert_allclose(
        [ax.lines[0].get_ydata(), ax.lines[2].get_ydata()], [means[:3], means[3:]]
    )


@pytest.mark.parametrize(("count", "pictures"), [(3, 3), (4, 1)])
@pytest.mark.usefixtures("styled")
def test_a_family_of_many_trees_shows_only_its_best(count, pictures):
    result = made_up(grids={"cart": {"max_depth": list(range(count))}})
    summary = result.training.summaries[result.training.winner]
    result = with_training(result, summaries=dict.fromkeys(range(count), summary))
    shown = [picture.drawn.trial for picture in trees.trees(result)]
    assert len(shown) == pictures
    assert result.training.winner in shown


def test_a_split_with_thousands_of_branches_is_cut():
    nodes = tree([f"shop {k}" for k in range(3000)], ["no", "yes"], depth=1, fan=3000)
    boxes = trees.boxes_of(nodes)
    assert [box.parent for box in boxes] == [None, *[0] * (trees.MAX_NODES - 1)]


@pytest.mark.parametrize(("named", "pictures"), [(False, 0), (True, 1)])
@pytest.mark.usefixtures("styled")
def test_the_loss_of_a_losing_logistic_fit_is_drawn_only_when_named(named, pictures):
    result = made_up()
    trials = [each.model_copy(update={"named": named}) for each in result.training.trials]
    result = with_training(result, trials=trials, winner=result.training.best["svm"])
    assert len(list(methods.loss(result))) == pictures


def test_presenting_loads_no_fitting_library_and_no_pyplot(tmp_path, pytestconfig):
    script = f"""
import sys
from pathlib import Path
sys.path.insert(0, {str(pytestconfig.rootpath / "tests")!r})
from presentation.made_up import made_up
from foldwise.figures.options import FigureOptions
from foldwise.report.page import summary_html
summary_html(made_up())
assert "matplotlib" not in sys.modules
from foldwise.figures.gallery import draw_all
draw_all(made_up([], grids={{"cart": {{}}}}), FigureOptions(dpi=40), Path({str(tmp_path)!r}))
heavy = "sklearn scipy numba matplotlib.pyplot noto_cjk_sans_jp_regular".split()
print([name for name in heavy if name in sys.modules])
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == "[]"
