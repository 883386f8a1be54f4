"""``foldwise score``, against scikit-learn's metrics on the model's own predictions."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from support import ROOT, claims, customers, free_port, metrics, query

import foldwise
from foldwise import FoldwiseError
from foldwise.store.manifest import PARTS, has_part, read_manifest

LOGISTIC = ("model=logistic", "model.C=1")
FORMAT_1 = ROOT / "tests/fixtures/format-1"


@pytest.fixture(scope="module")
def churn(study):
    return study(customers(400), "Churn", *LOGISTIC)


@pytest.fixture
def later():
    return customers(500, seed=2).assign(charge=lambda rows: rows.charge.clip(5, 105))


def only(*arguments, **keywords):
    [found] = foldwise.score(*arguments, **keywords).models
    return found


def shifted(found):
    return [one.column for one in found.drift if one.shifted]


def test_json_has_the_scores_beside_the_promise(cli, churn, later):
    later.to_csv("later.csv", index=False, sep=";", decimal=",")
    found = json.loads(cli("score", churn, "--json", "later.csv", "tracking=off").out)
    model, truth = foldwise.load(churn), later.Churn == "Yes"
    chances, labels = model.predict_proba(later)[:, 1], model.predict(later) == "Yes"
    expected = {
        "roc_auc": sk.roc_auc_score(truth, chances),
        "log_loss": sk.log_loss(truth, chances),
        "brier": sk.brier_score_loss(truth, chances),
        "f1": sk.f1_score(truth, labels),
    }
    assert {name: found["scores"][name] for name in expected} == pytest.approx(expected)
    assert (found["rows"], found["promise"]) == (500, "holds")
    assert found["promised"]["roc_auc"]["value"] == metrics(churn)["test"]["roc_auc"]
    interval = found["intervals"]["roc_auc"]
    assert interval["low"] < expected["roc_auc"] < interval["high"]
    columns = [(one["column"], one["shifted"]) for one in found["drift"]]
    assert columns == [(name, False) for name in ("Churn", "tenure", "charge", "plan")]
    assert "The promise holds" in Path("later-score.html").read_text("utf-8")


def test_a_mismatch_is_reported_and_breaks_the_promise(cli, churn, later):
    later.assign(tenure=np.nan).to_csv("later.csv", index=False)
    printed = cli("score", churn, "later.csv", "tracking=off").out
    assert "The promise does not hold" in printed
    assert "would stop: 'tenure' is empty" in printed


def test_a_kept_ranking_does_not_excuse_ruined_labels(churn, later):
    found = only(churn, later.assign(tenure=later.tenure + 100))
    assert found.scores["roc_auc"] == pytest.approx(only(churn, later).scores["roc_auc"], abs=1e-3)
    assert found.promise == "broken"
    assert "the labels are far worse" in found.verdict[0]


def test_shifts_of_features_and_of_the_target_are_named(churn, later):
    assert shifted(only(churn, later.assign(charge=later.charge + 10))) == ["charge"]
    fewer = later[(later.Churn == "No") | (later.index % 4 == 0)]
    assert "Churn" in shifted(only(churn, fewer))


def test_labels_in_another_case_and_rows_without_one(churn, later, here):
    typed = later.assign(Churn=later.Churn.str.upper().mask(later.index < 20, "NA"))
    typed.loc[:9, "Churn"] = None
    typed.rename(columns={"Churn": "churn"}).to_csv("typed.csv", index=False)
    found = only(churn, "typed.csv")
    assert found.scores == pytest.approx(only(churn, later[20:]).scores)
    assert "Left out 20 rows with no target." in found.notes


def test_an_unseen_class_is_refused_with_a_remedy_that_works(churn, later):
    later.loc[:4, "Churn"] = "Paused"
    with pytest.raises(FoldwiseError, match="never saw, in 5 of 500 rows: 'Paused'") as caught:
        foldwise.score(churn, later)
    remedy = str(caught.value).rpartition(" set ")[2].strip("'.")
    assert only(churn, later, overrides=[remedy]).rows == 495


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.drop(columns="Churn"), "no column 'Churn'"),
        (lambda rows: rows.drop(columns="plan"), "lack: 'plan'"),
        (lambda rows: rows.assign(Churn=None), "nothing to score"),
        (lambda rows: rows[:0], "nothing to score"),
        (lambda rows: customers(400), "All 400 rows are in the training table"),
    ],
)
def test_rows_that_cannot_be_scored(churn, later, change, message):
    with pytest.raises(FoldwiseError, match=message):
        foldwise.score(churn, change(later))


def test_files_without_a_header(study, later, here):
    for name, rows in (("old.csv", customers(100)), ("later.csv", later)):
        rows[["tenure", "plan", "Churn"]].to_csv(name, header=False, index=False)
    folder = study("old.csv", 3, *LOGISTIC, "data.header=false")
    expected = foldwise.load(folder).score("later.csv", later.Churn)
    assert only(folder, "later.csv").scores["accuracy"] == pytest.approx(expected)
    later[["tenure", "plan"]].to_csv("bare.csv", header=False, index=False)
    with pytest.raises(FoldwiseError, match="needs the true answers"):
        foldwise.score(folder, "bare.csv")


def test_few_rows_and_one_class_claim_little(churn, later):
    assert only(churn, later[:1]).promise == "undecided"
    found = only(churn, later[later.Churn == "No"])
    assert found.metric == "accuracy"
    assert not {"roc_auc", "recall", "f1"} & found.scores.keys()


def test_a_retrained_model_is_compared_on_rows_that_it_has_not_seen(cli, study, later):
    old = study(customers(400).drop(columns="tenure"), "Churn", *LOGISTIC, positive="No")
    both = pd.concat([customers(400), later[:200]], ignore_index=True)
    new = study(both.assign(Churn=both.Churn.str.lower()), "Churn", *LOGISTIC)
    later.sample(frac=1, random_state=0).to_csv("later.csv", index=False)
    printed = cli("score", old, new, "later.csv", "--json", "tracking=off")
    first, second = json.loads(printed.out)
    fresh = later[200:]
    assert (first["rows"], second["rows"], second["seen"]) == (300, 300, 200)
    assert "Left out 200 of 500 rows" in printed.err
    before, after = (
        sk.roc_auc_score(fresh.Churn, foldwise.load(one).predict_proba(fresh)[:, 1])
        for one in (old, new)
    )
    assert second["comparison"]["gain"]["value"] == pytest.approx(after - before)
    assert second["comparison"]["contrast"]["outcome"] == "better"
    assert "is worse than" in cli("score", new, old, "later.csv", "tracking=off").out
    assert foldwise.score([new, new], fresh).models[1].comparison.contrast.outcome == "as good"


def test_a_retrained_model_may_know_more_classes(study, churn, later):
    table = customers(400)
    wider = study(
        table.assign(Churn=table.Churn.mask(table.index < 40, "Away")), "Churn", *LOGISTIC
    )
    found = foldwise.score([churn, wider], later).models
    assert found[0].scores == only(churn, later).scores
    assert abs(found[1].comparison.gain.value) < 0.05


def test_counts_with_exposure_weights_groups_and_subgroups(study, churn):
    def table(seed):
        rows = claims(60, seed).loc[lambda rows: rows.index.repeat(5)].reset_index(drop=True)
        return rows.assign(firm=[f"f{seed}-{n // 5}" for n in rows.index], w=rows.index // 5 % 3)

    roles = {"exposure": "years", "weight": "w", "group": "firm", "by": "region"}
    folder, rows = study(table(0), "claims", "model=poisson", **roles), table(1)
    card = foldwise.score(folder, rows)
    [found], predicted = card.models, foldwise.load(folder).predict(rows)
    deviance = sk.mean_poisson_deviance(rows.claims, predicted, sample_weight=rows.w)
    assert (found.rows, found.scores["deviance"]) == (200, pytest.approx(deviance))
    north = rows.region == "north"
    mae = sk.mean_absolute_error(rows.claims[north], predicted[north], sample_weight=rows.w[north])
    assert card.subgroups.query("level == 'north' and measure == 'MAE'").value.item() == (
        pytest.approx(mae)
    )
    # Five copies of a row say no more than one.
    once, loose = only(folder, rows[::5]), only(folder, rows.drop(columns="firm"))
    assert found.intervals["mae"].high == pytest.approx(once.intervals["mae"].high)
    assert loose.intervals["mae"].high < found.intervals["mae"].high
    assert any("no column 'firm'" in note for note in loose.notes)
    with pytest.raises(FoldwiseError, match="identifies subjects"):
        foldwise.score(folder, rows, by="firm")
    with pytest.raises(FoldwiseError, match="cannot be compared"):
        foldwise.score([folder, churn], rows)


def test_later_dates_are_no_shift_and_nearby_errors_count_once(study):
    generator = np.random.default_rng(0)
    x, slow = generator.normal(size=600), np.repeat(generator.normal(size=60), 10)
    days = pd.date_range("2020-01-01", periods=600).strftime("%Y-%m-%d")
    rows = pd.DataFrame({"day": days, "x": x, "y": 9 * x + slow})
    folder = study(rows[:400], "y", "model=linear", "data.features=[x]", time="day")
    found, loose = only(folder, rows[400:], by="day"), only(folder, rows[400:].drop(columns="day"))
    assert shifted(found) == []
    assert found.subgroups[0]["level"].startswith(days[400])
    widths = [one.intervals["rmse"].high - one.intervals["rmse"].low for one in (found, loose)]
    assert widths[0] > 1.5 * widths[1]


def test_the_page_keeps_text_as_text_and_replaces_only_its_own(cli, churn, later, here):
    shutil.copytree(churn, "seed=1")
    later.assign(shop="<script>x</script>").to_csv("<b>.csv", index=False)
    command = ("score", "seed=1", "<b>.csv", "--by", "shop", "tracking=off", "--out")
    for _ in range(2):
        cli(*command, "seed=1/march.html")
    page = Path("seed=1/march.html").read_text("utf-8")
    assert "&lt;script&gt;x" in page
    assert not any(text in page for text in ("<script", "<b>", "://"))
    Path("mine.html").write_text("<!doctype html>mine")
    for path in ("mine.html", "<b>.csv", "seed=1/report.html", "seed=1/models/x.html", "seed=1"):
        assert "Choose another --out" in cli(*command, path, code=2).err
    assert Path("mine.html").read_text() == "<!doctype html>mine"
    folder = here / "seed=1"
    for manifest in (read_manifest(folder, part) for part in PARTS if has_part(folder, part)):
        assert all(manifest.intact(folder, name) for name in manifest.files)


@pytest.mark.parametrize(("task", "family"), [("classification", "cart"), ("count", "poisson")])
def test_folders_of_the_first_release(task, family):
    rows, model = pd.read_csv(FORMAT_1 / f"{task}-rows.csv"), foldwise.load(FORMAT_1 / task, family)
    rows[model.schema.target] = model.predict(rows)[::-1]
    found = only(FORMAT_1 / task, rows, model=family)
    name = "accuracy" if task == "classification" else "r2"
    assert found.scores[name] == pytest.approx(model.score(rows, rows[model.schema.target]))
    assert name in found.promised
    assert len(found.drift) == len(model.schema.inputs) + 1


def test_scores_are_logged_and_an_absent_server_fails_nothing(cli, churn, later, monkeypatch):
    later.to_csv("later.csv", index=False)
    found = json.loads(cli("score", churn, "later.csv", "--json").out)
    logged = dict(query("mlflow.db", "SELECT key, value FROM metrics"))
    assert logged["new_roc_auc"] == found["scores"]["roc_auc"]
    assert len(list(Path().glob("mlartifacts/**/score.html"))) == 1
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{free_port()}")
    printed = cli("score", churn, "later.csv", "--json")
    assert json.loads(printed.out) == found
    assert "MLflow could not log it" in printed.err
