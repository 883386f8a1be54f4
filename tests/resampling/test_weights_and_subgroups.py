import numpy as np
import pandas as pd
import pytest
from support import customers, dataset_of

from foldwise.core.errors import FoldwiseError


def test_rows_of_weight_zero_are_left_out_with_their_class():
    frame = customers(60).assign(w=np.arange(60) % 4 * 0.5)
    frame.loc[frame.w == 0, "Churn"] = "Unknown"
    frame.loc[1, ["Churn", "w"]] = None
    dataset = dataset_of(frame, "Churn", weight="w")
    kept = frame[frame.w > 0]
    assert dataset.weights.tolist() == kept.w.tolist()
    assert dataset.rows.tolist() == (kept.index + 1).tolist()
    assert np.array(dataset.schema.classes)[dataset.y].tolist() == kept.Churn.tolist()
    assert dataset.schema.classes == ["No", "Yes"]
    assert {"Left out 15 rows of weight 0.", "Left out 1 row with no target."} <= set(
        dataset.schema.notes
    )
    assert "w" not in dataset.X


def test_numbered_classes_of_weight_zero_are_left_out():
    frame = customers(60).assign(Churn=np.arange(60) % 3, w=np.arange(60) % 3)
    dataset = dataset_of(frame, "Churn", weight="w")
    assert (dataset.schema.classes, dataset.y[:4].tolist()) == (["1", "2"], [0, 1, 0, 1])


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1.0] * 9 + [-2], "-2 in row 10"),
        ([1.0] * 9 + [np.nan], "missing in row 10"),
        ([1.0] * 9 + [np.inf], "row 10"),
        ([0] * 10, "Every weight"),
        ([1] * 3 + [0] * 7, "too few rows"),
        (["a", "b"] * 5, "--weight needs numbers"),
    ],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(FoldwiseError, match=message):
        dataset_of(customers(10).assign(w=weights), "tenure", weight="w")


def test_subgroups_come_from_any_column():
    frame = customers(200).assign(
        age=np.arange(200) % 40 + 20,
        owed=np.maximum(np.arange(200) - 139, 0) * 1000.5,
        joined=pd.date_range("2020-01-01", periods=200).to_numpy()[np.arange(200) * 77 % 200],
        rooms=np.arange(200) % 3,
    )
    by = ["Plan", "age", "owed", "joined", "rooms", "charge"]
    found = dataset_of(frame, "Churn", by=by, drop=["plan", "age"]).subgroups
    assert found.plan.tolist() == frame.plan.tolist()
    assert found.age.value_counts().to_dict() == {f"{a} to {a + 9}": 50 for a in (20, 30, 40, 50)}
    assert found.owed.value_counts(sort=False).tolist() == [140, 20, 20, 20]
    assert found.joined.cat.categories[0] == "2020-01-01 to 2020-02-19"
    assert found.rooms.tolist() == frame.rooms.astype(str).tolist()
    assert (found.charge == "(missing)").tolist() == frame.charge.isna().tolist()


def test_rare_subgroups_are_pooled():
    towns = ["big"] * 100 + ["(other)"] * 40 + [f"t{number % 30}" for number in range(60)]
    dataset = dataset_of(customers(200).assign(town=towns), "Churn", by=["town"])
    counts = dataset.subgroups.town.value_counts().to_dict()
    assert counts == {"big": 100, "(other)": 40, "((other))": 60}
    assert any("30 rarest values" in note for note in dataset.schema.notes)


@pytest.mark.parametrize(
    ("by", "message"),
    [("id", "ids or free"), ("Churn", "one role"), ("plan", "no subject"), ("pln", "'plan'")],
)
def test_columns_that_form_no_subgroups_are_refused(by, message):
    with pytest.raises(FoldwiseError, match=message):
        dataset_of(customers(), "Churn", by=[by], group="plan")
