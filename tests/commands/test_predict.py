import io
import json
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from support import customers

import foldwise

FAMILIES = ["dummy", "logistic", "linear_svm", "cart", "c45", "id3", "knn", "svm", "boosting"]
NAMES = ["价格 (万元)", "a,b", "50%", "$x$", "${oc.env:HOME}", "<b>"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    quick = ["validation.assessment=test", "validation.folds=2", "engine.cache=false"]
    out = tmp_path_factory.mktemp("saved")
    with patch("foldwise.stages.plot.draw_all", lambda *arguments: []):
        foldwise.compare(customers(), "Churn", out=out, models=FAMILIES, overrides=quick)
    return out


def table(printed):
    return pd.read_csv(io.StringIO(printed.out))


def test_every_saved_model_takes_raw_rows(cli, saved):
    rows = customers(40, seed=1)
    rows.loc[0, "plan"], rows.loc[1, ["tenure", "plan"]] = "unheard of", None
    rows.assign(extra=1).iloc[:, ::-1].to_csv("new.csv", index=False, sep=";", decimal=",")
    rows[2:3].drop(columns="Churn").to_csv("one.csv", index=False)
    for name in FAMILIES:
        found = table(cli("predict", saved, "new.csv", "--model", name))
        assert list(found.columns) == ["prediction", "p_No", "p_Yes", "warning"]
        assert list(found.warning.dropna().items()) == [(0, "plan was not seen in training")]
        assert list(found.prediction) == list(np.where(found.p_Yes > found.p_No, "Yes", "No"))
        with pytest.warns(UserWarning, match="1 of 40 rows is unlike the training rows"):
            np.testing.assert_allclose(
                found.iloc[:, 1:3], foldwise.load(saved, name).predict_proba(rows)
            )
        one = table(cli("predict", saved, "one.csv", "--model", name))
        assert one.p_Yes.item() == pytest.approx(found.p_Yes[2])


def test_explanations_use_the_users_names(cli, saved):
    customers(3).to_csv("new.csv", index=False)
    for name in ("logistic", "cart", "knn", "svm", "boosting"):
        found = table(cli("predict", saved, "new.csv", "--model", name, "--explain"))
        assert found.explanation.str.contains("tenure").all(), found.explanation[0]
        assert found.explanation.str.contains(r"row \d").all() == (name == "knn")


def test_a_missing_column_is_named_and_no_file_is_left(cli, saved, here):
    customers(3).drop(columns="tenure").to_csv("new.csv", index=False)
    assert "'tenure'" in cli("predict", saved, "new.csv", "--out", "p.csv", code=2).err
    assert [path.name for path in here.iterdir()] == ["new.csv"]


def test_out_replaces_only_earlier_predictions(cli, saved):
    customers(3).to_csv("new.csv", index=False)
    original = Path("new.csv").read_bytes()
    for _ in range(2):
        cli("predict", saved, "new.csv", "--out", "p.csv")
    assert "exists" in cli("predict", saved, "new.csv", "--out", "new.csv", code=2).err
    assert Path("new.csv").read_bytes() == original
    assert len(pd.read_csv("p.csv")) == 3


def test_no_rows_give_no_predictions(cli, saved):
    customers(3)[:0].to_csv("empty.csv", index=False)
    assert cli("predict", saved, "empty.csv").out == "prediction,p_No,p_Yes\n"


def test_a_large_file_streams_in_order(saved, here):
    rows = pd.concat([customers(1000)] * 150, ignore_index=True)
    rows.to_csv("large.csv", index=False)
    pieces = list(foldwise.load(saved, "logistic").stream("large.csv"))
    assert len(pieces) > 1
    chances = pd.concat(pieces).p_Yes.to_numpy()
    np.testing.assert_allclose(chances.reshape(150, 1000), np.tile(chances[:1000], (150, 1)))


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("0", "1"), ("01", "02"), (1.0, 2.0)])
def test_labels_come_back_as_they_went_in(here, undrawn, labels):
    frame = customers(60)
    frame["Churn"] = frame.Churn.map(dict(zip(("No", "Yes"), labels, strict=True)))
    result = foldwise.compare(frame, "Churn", overrides=["model=cart"])
    assert repr(result.predict(frame).tolist()) == repr(frame.Churn.tolist())
    assert "cart" in result._repr_html_()


def test_awkward_names_stay_text(cli, here):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(60, 6)), columns=NAMES)
    frame["${oc.env:HOME}"] = np.where(frame["a,b"] > 0, "=1+1", "<script>好")
    frame.to_csv("odd.csv", index=False)
    flags = ("--target", "${oc.env:HOME}", "--drop", "50%", "--positive", "=1+1")
    cli("compare", "odd.csv", *flags, "model=cart", "tracking=off", "figures.dpi=30")
    found = json.loads((here / "results/metrics.json").read_text("utf-8"))
    assert found["features"] == ["价格 (万元)", "a,b", "$x$", "<b>"]
    page = (here / "results/report.html").read_text("utf-8")
    assert "<script>" not in page
    assert "${oc.env:HOME}" in page
    assert set(table(cli("predict", "results", "odd.csv")).prediction) == {"'=1+1", "<script>好"}


def test_inspect_prints_json_and_a_table(cli):
    customers().to_csv("t.csv", index=False, sep=";", decimal=",")
    found = json.loads(cli("inspect", "t.csv", "--json", "data.decimal=comma").out)
    tenure = found["columns"][1]
    assert (found["rows"], tenure["type"]) == (200, "number")
    assert tenure["mean"] == pytest.approx(customers().tenure.mean())
    assert "left out" in cli("inspect", "t.csv").out
