"""What a saved model does with new rows: intervals, cut-offs, reasons, checks, and refitting."""

import io
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.inspection import partial_dependence
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from support import ROOT, claims, customers

import foldwise
from foldwise import FoldwiseError
from foldwise.schema.rows import read_rows
from foldwise.workflow.reasons import contributions
from foldwise.workflow.steps import Blend

pytestmark = pytest.mark.filterwarnings("ignore:.*unlike the training rows")
LOGISTIC = ("model=logistic", "model.C=1")


def houses(rows, seed=0):
    """Errors grow with the price, and the colour plays no part."""
    generator = np.random.default_rng(seed)
    area, town = generator.uniform(40, 240, rows).round(1), generator.choice(["A", "B", "C"], rows)
    price = (area * 3 + 60 * (town == "B")) * generator.lognormal(0, 0.15, rows)
    return pd.DataFrame(
        {"area": area, "town": town, "tint": generator.random(rows), "price": price}
    )


@pytest.fixture(scope="module")
def prices(study):
    return study(houses(1500), "price", "model=linear")


@pytest.fixture(scope="module")
def churn(study):
    return study(customers(300), "Churn", *LOGISTIC, costs=(1, 4))


def predicted(cli, folder, rows, *flags, code=0):
    rows.to_csv("new.csv", index=False)
    printed = cli("predict", folder, "new.csv", *flags, code=code)
    return printed.err if code else pd.read_csv(io.StringIO(printed.out))


def parts(explanation):
    """The total that it states, and its terms."""
    total, terms = re.search(r"(\S+) = (\S+ \(a typical row\)[^;]*)", explanation).groups()
    signed = re.findall(r"(?:^|(?<=\) ))([-+]? ?[\d.e-]+) \(", terms)
    return float(total), [float(term.replace(" ", "")) for term in signed]


def check_reasons(model, rows, positive=None):
    for row in model.table(rows, explain=True).to_dict("records"):
        label = positive or row["prediction"]
        total, terms = parts(row["explanation"])
        assert total == pytest.approx(row.get(f"p_{label}", label), rel=1e-3)
        assert sum(terms) == pytest.approx(total, rel=5e-3, abs=1e-3)


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_intervals_cover_in_each_quarter_and_widen_with_the_errors(cli, prices, level):
    rows = houses(6000, seed=1)
    found = predicted(cli, prices, rows, "--interval", level)
    covered, quarter = rows.price.between(found.low, found.high), pd.qcut(found.prediction, 4)
    assert covered.mean() == pytest.approx(level, abs=0.03)
    assert covered.groupby(quarter).mean().to_numpy() == pytest.approx(level, abs=0.06)
    widths = (found.high - found.low).groupby(quarter).mean()
    assert widths.iloc[-1] > 2 * widths.iloc[0]


def test_intervals_of_counts_follow_the_exposure(study):
    model = foldwise.load(study(claims(1200), "claims", "model=poisson", exposure="years"))
    rows = claims(5000, seed=1)
    found = model.table(rows, interval=0.9)
    assert rows.claims.between(found.low, found.high).mean() == pytest.approx(0.9, abs=0.03)
    assert found.low.min() == 0


def test_options_that_do_not_suit_the_model(cli, prices, churn):
    assert "at most 0.99" in predicted(cli, prices, houses(3), "--interval", 90, code=2)
    assert "two classes" in predicted(cli, prices, houses(3), "--threshold", 0.3, code=2)
    assert "p_ columns" in predicted(cli, churn, customers(3), "--interval", 0.9, code=2)
    assert "from 0 to 1" in predicted(cli, churn, customers(3), "--threshold", 30, code=2)


def test_the_cut_off_follows_the_costs_unless_one_is_given(cli, churn):
    for flags, cut in (([], 0.2), (["--threshold", 0.7], 0.7), (["--model", "readable"], 0.2)):
        found = predicted(cli, churn, customers(80, seed=1), "--explain", *flags)
        assert ((found.prediction == "Yes") == (found.p_Yes >= cut)).all()
        assert found.explanation.str.contains(f"the cut-off {cut};").all()
        assert (found.explanation.str.split(":").str[0] == found.prediction).all()
        assert not found.explanation.str.contains("(p = ", regex=False).any()


def test_a_linear_models_contributions_are_its_terms(prices):
    table, model = houses(1500), foldwise.load(prices)
    design = pd.get_dummies(table.drop(columns="price"), dtype=float)
    slopes = pd.Series(LinearRegression().fit(design, table.price).coef_, design.columns)
    [rows] = read_rows(table[:20], model.schema)
    typical, shares = contributions(model.model_, rows.X, model.ranges_, None)
    assert typical + shares.sum(axis=1) == pytest.approx(model.predict(table[:20]))
    middle, usual = table.area.quantile(0.5, "nearest"), table.town.mode()[0]
    towns = slopes["town_" + table.town[:20]].to_numpy() - slopes[f"town_{usual}"]
    assert shares[:, 0] == pytest.approx(slopes.area * (table.area[:20] - middle).to_numpy())
    assert shares[:, 1] == pytest.approx(towns, abs=1e-9)


@pytest.mark.parametrize(
    ("table", "target", "overrides", "flags"),
    [
        (customers, "Churn", ["model=svm", "model.C=1"], {"positive": "No"}),
        (customers, "plan", ["model=knn", "model.n_neighbors=9"], {}),
        (houses, "price", ["model=linear", "+model.preprocess.target=log"], {}),
        (claims, "claims", ["model=boosting"], {"exposure": "years"}),
    ],
    ids=["svm", "neighbours", "log target", "boosting with exposure"],
)
def test_reasons_sum_to_the_prediction(study, table, target, overrides, flags):
    folder, rows = study(table(120), target, *overrides, **flags), table(6, seed=1)
    model = foldwise.load(folder, overrides[0].removeprefix("model="))
    check_reasons(model, rows, flags.get("positive"))
    assert clone(model).fit(table(120), table(120)[target]).predict(rows).shape == (6,)


@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("area", lambda values: values * 1000),
        ("area", lambda values: values / 1000),
        ("area", lambda values: values * np.nan),
        ("area", lambda values: values + 273),
        ("town", lambda values: values.replace("B", "Borough")),
        ("town", lambda values: None),
    ],
)
def test_a_changed_column_stops_the_file_and_is_named(cli, prices, column, change):
    rows = houses(40, seed=1)
    rows[column] = change(rows[column])
    message = predicted(cli, prices, rows, code=2)
    assert re.findall(r"'(area|town|tint)'", message) == [column]
    assert predicted(cli, prices, rows, "--force").warning.str.contains(column).all()
    model = foldwise.load(prices)
    with pytest.raises(FoldwiseError, match=column):
        model.predict(rows)
    with pytest.warns(UserWarning, match=column):
        assert len(model.predict(rows, force=True)) == 40


def test_all_changed_columns_are_named_but_not_one_that_plays_no_part(cli, prices):
    rows = houses(12_000, seed=1).assign(tint=np.nan)
    assert len(predicted(cli, prices, rows)) == 12_000
    rows = rows.assign(area=rows.area * 1000, town=rows.town.replace("A", "Z"))
    message = predicted(cli, prices, rows, code=2)
    assert re.findall(r"'(area|town|tint)'", message) == ["area", "town"]


def test_single_rows_are_flagged_and_counted(cli, study):
    table = pd.read_csv(ROOT / "tests/fixtures/tables/unit-range.csv")
    folder = study(table, "y", "model=polynomial", "model.degree=5")
    pd.DataFrame({"x": [0.5, 3, -0.3, 1]}).to_csv("new.csv", index=False)
    printed = cli("predict", folder, "new.csv")
    assert pd.read_csv(io.StringIO(printed.out)).warning.notna().tolist() == [0, 1, 1, 0]
    assert "2 of 4 rows are unlike" in printed.err


def test_rows_of_any_kind_give_the_same(churn):
    rows, model = customers(30, seed=1).drop(columns="Churn"), foldwise.load(churn)
    expected = model.predict_proba(rows)
    for other in (pa.table(rows), rows.to_numpy(), rows.iloc[:, 1:].to_numpy()):
        assert model.predict_proba(other) == pytest.approx(expected)
    assert model.predict_proba(rows[:0]).shape == (0, 2)


@pytest.mark.parametrize(
    ("no", "yes"), [("No", "Yes"), ("kept", "gone"), (0, 1), (10, 2), (False, True), (True, False)]
)
def test_a_loaded_model_is_at_home_in_scikit_learn(study, no, yes):
    table = customers(120).drop(columns="id")
    X, y = table.drop(columns="Churn"), table.Churn.map({"No": no, "Yes": yes})
    model = foldwise.load(study(X, y, *LOGISTIC, positive=yes))
    assert model.classes_.tolist() == sorted([no, yes])
    plain = LogisticRegression().fit(X[["tenure"]], y).predict_proba(X[["tenure"]])[:, 1]
    assert get_scorer("roc_auc")(model, X, y) == pytest.approx(roc_auc_score(y, plain), abs=0.05)
    assert cross_val_score(model, X, y, cv=2, scoring="roc_auc", error_score="raise").min() > 0.75
    curve = partial_dependence(model, X, ["tenure"], grid_resolution=3)["average"][0]
    assert (curve[0] > curve[-1]) == (model.classes_[1] == yes)


def test_grid_search_reaches_the_estimator(churn):
    table, grid = customers(120), {"workflow__estimator__C": [1e-9, 1]}
    search = GridSearchCV(foldwise.load(churn), grid, scoring="neg_log_loss", cv=2)
    search.fit(table, table.Churn)
    assert np.ptp(search.cv_results_["mean_test_score"]) > 0
    assert search.best_params_["workflow__estimator__C"] == search.best_estimator_.estimator.C


def test_a_blend_refits_explains_and_is_searched(study):
    table = customers(150)
    folder = study(table, "Churn", "model.only=[logistic,knn]", positive="No")
    members = [foldwise.load(folder, name).workflow for name in ("logistic", "knn")]
    blend = foldwise.load(folder).set_params(workflow=Blend(members, [0.5, 0.5]))
    grid = {"workflow__weights": [[0.9, 0.1], [0.1, 0.9]]}
    search = GridSearchCV(blend, grid, scoring="roc_auc", cv=2, error_score="raise")
    best = search.fit(table, table.Churn).best_estimator_
    assert search.best_score_ > 0.75
    check_reasons(best, table[:5], "No")
    curve = partial_dependence(best, table, ["tenure"], grid_resolution=2)["average"][0]
    assert curve[0] > curve[1]


def test_refitting_keeps_a_subjects_rows_together(study):
    """Held out alone, a row is predicted exactly by its copy, and the intervals would be nil."""
    table = houses(60).assign(owner=[f"o{n}" for n in range(60)]).loc[np.arange(240) % 60]
    model = foldwise.load(study(table, "price", "model=knn", "model.n_neighbors=1", group="owner"))

    def width(X, **keywords):
        found = clone(model).fit(X, table.price, **keywords).table(table, interval=0.8)
        return (found.high - found.low).mean()

    assert width(table) == width(table.drop(columns="owner"), groups=table.owner) > 50
    assert width(table.drop(columns="owner")) < 1


def test_refitting_tests_on_the_future(study):
    """Between its neighbours in time a random walk is easy, and beyond them it is not."""
    walk = np.random.default_rng(0).normal(size=300).cumsum()
    table = pd.DataFrame({"t": np.arange(300.0), "x": np.arange(300) / 7, "y": walk})
    nearest = ("model=knn", "model.n_neighbors=1", "data.features=[x]")
    model = foldwise.load(study(table, "y", *nearest, time="t"))
    found = [
        clone(model).fit(X, walk).table(table, interval=0.8).eval("high - low").mean()
        for X in (table, table[["x"]])
    ]
    assert found[0] > 2 * found[1]
