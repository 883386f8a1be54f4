"""Appending rows leaves the earlier ones where they were."""

import numpy as np
import pandas as pd
import pytest
from support import customers, dataset_of

from foldwise.core.splits import TEST, unpack
from foldwise.resampling.splits import ValidationOptions, make_splits


def splits_of(frame, target="Churn", group=None, **options):
    options = ValidationOptions(**{"stable": True, "repeats": 2, **options})
    return make_splits(dataset_of(frame, target, group=group), options, 0)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("assessment", ["test", "nested"])
@pytest.mark.parametrize("kind", ["classes", "numbers", "groups", "copies", "new class"])
def test_appended_rows_move_no_earlier_row(seed, assessment, kind):
    generator = np.random.default_rng(seed)
    frame, old = customers(700, seed).drop(columns="id"), int(generator.integers(400, 690))
    options = {"assessment": assessment, "test_size": [0.2, 0.25, 0.3, 0.6][seed]}
    if kind == "numbers":
        options["target"] = "tenure"
    elif kind == "groups":
        # Old subjects gain rows, and new ones sort between them.
        frame["who"], options["group"] = generator.integers(300, size=700), "who"
    elif kind == "copies":
        frame = frame.iloc[generator.integers(700, size=700)].reset_index(drop=True)
    elif kind == "new class":
        frame.loc[old:, "Churn"] = "Maybe"
    before, after = splits_of(frame[:old], **options), splits_of(frame, **options)
    for a, b in zip(
        (before.folds, before.outer, *before.inner),
        (after.folds, after.outer, *after.inner),
        strict=True,
    ):
        assert np.array_equal(a, b[:, :old])
    for train, test in unpack(after.folds) + unpack(after.outer):
        assert not set(after.blocks[train]) & set(after.blocks[test])


@pytest.mark.parametrize("rows", [503, 777, 1000])
def test_stable_folds_are_balanced_and_differ_between_repeats(rows):
    frame = customers(rows)
    splits = splits_of(frame, assessment="test", copies="apart")
    for label in ("No", "Yes"):
        members = (frame.Churn == label).to_numpy()
        assert abs((splits.outer[0, members] == TEST).sum() - 0.2 * members.sum()) < 1
        assert np.ptp((splits.folds[:, members] == TEST).sum(axis=1)) <= 1
    assert 0.1 < (splits.folds[5, splits.folds[0] == TEST] == TEST).mean() < 0.35


@pytest.mark.parametrize("seed", range(10))
def test_a_rare_class_that_turns_up_late_in_its_groups_reaches_every_fold(seed):
    frame = customers(200, seed).assign(who=np.arange(200) % 50, Churn="No")
    frame.loc[150 + np.random.default_rng(seed).choice(50, 5, replace=False), "Churn"] = "Yes"
    for fold in unpack(splits_of(frame, group="who", assessment="none").folds):
        assert "Yes" in set(frame.Churn[fold.test])


def test_one_row_a_fold_is_still_possible():
    splits = splits_of(customers(20), folds=20, repeats=1, assessment="none")
    assert (splits.folds == TEST).sum(axis=1).tolist() == [1] * 20


def test_without_the_setting_folds_are_those_of_the_first_release():
    frame = pd.DataFrame({"x": np.arange(20) ** 0.5, "g": list("jihgfedcba" * 2)})
    frame["y"] = list("aab" * 7)[:20]
    found = [
        (splits_of(frame, "y", group, stable=False, repeats=1).folds == TEST).argmax(axis=0)
        for group in (None, "g")
    ]
    assert ["".join(map(str, folds)) for folds in found] == [
        "33011330222144040412",
        "34213021043421302104",
    ]
