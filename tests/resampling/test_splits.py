import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold
from support import customers, dataset_of

from foldwise.core.errors import FoldwiseError
from foldwise.core.splits import TEST, unpack
from foldwise.resampling.splits import ValidationOptions, make_splits, make_splitter, small_folds


def every_split(dataset, **options):
    """Test rows, folds, inner folds and calibration folds."""
    options = ValidationOptions(**options)
    splits = make_splits(dataset, options, seed=0)
    found = [s for parts in (splits.outer, splits.folds, *splits.inner) for s in unpack(parts)]
    splitter = make_splitter(dataset, splits.blocks, options, 0)
    return found + small_folds(splitter, found[0].train, 3)


@given(st.integers(0, 999), st.sampled_from(["test", "nested"]), st.booleans(), st.booleans())
def test_groups_and_time_govern_every_split(seed, assessment, grouped, timed):
    generator = np.random.default_rng(seed)
    frame = customers(400, seed).assign(
        subject=generator.integers(60, size=400), day=generator.integers(50, size=400)
    )
    roles = ({"group": "subject"} if grouped else {}) | ({"time": "day"} if timed else {})
    for train, test in every_split(dataset_of(frame, "Churn", **roles), assessment=assessment):
        assert len(train) > 0 < len(test)
        assert not set(train) & set(test)
        if grouped:
            assert not set(frame.subject[train]) & set(frame.subject[test])
        if timed:
            assert frame.day[train].max() < frame.day[test].min()


def test_folds_cover_the_training_rows_once_a_repeat_and_never_the_test_rows():
    dataset = dataset_of(customers(800), "Churn")
    splits = make_splits(dataset, ValidationOptions(assessment="test"), seed=0)
    [(train, test)] = unpack(splits.outer)
    folds = unpack(splits.folds)
    assert (splits.assessment, len(test), len(folds)) == ("test", 160, 10)
    for repeat in (folds[:5], folds[5:]):
        assert sorted(np.concatenate([fold.test for fold in repeat])) == list(train)
        assert np.ptp([dataset.y[fold.test].sum() for fold in repeat]) <= 1
    assert not splits.folds[:, test].any()
    assert set(folds[0].test) != set(folds[5].test)


def test_unshuffled_folds_are_the_textbook_ones():
    dataset = dataset_of(customers(33), "tenure", features=["charge"])
    options = ValidationOptions(folds=10, shuffle=False, assessment="none", copies="apart")
    ours = [fold.test.tolist() for fold in unpack(make_splits(dataset, options, 0).folds)]
    assert ours == [test.tolist() for _, test in KFold(10).split(dataset.y)]


def test_rows_that_recur_by_nature_are_split_but_oversampled_ones_are_not():
    generator = np.random.default_rng(0)
    shelves = pd.DataFrame(generator.integers(30, size=(150, 5))).add_prefix("price")
    visits = shelves.iloc[generator.geometric(0.03, 900) % 150].reset_index(drop=True)
    bought = np.where(generator.random(900) < 0.5, "c", np.where(visits.price0 > 15, "a", "b"))
    natural = dataset_of(visits.assign(y=bought), "y", group="none")
    assert len(set(make_splits(natural, ValidationOptions(), 0).blocks)) == 900

    coarse = pd.DataFrame(generator.integers(4, size=(600, 5))).add_prefix("x")
    coarse["y"] = generator.random(600) < 0.1
    oversampled = pd.concat([coarse, coarse[coarse.y].sample(500, replace=True, random_state=0)])
    assert len(set(make_splits(dataset_of(oversampled, "y"), ValidationOptions(), 0).blocks)) <= 600


def test_copies_stay_on_one_side():
    frame = pd.concat([customers(60)] * 3, ignore_index=True).drop(columns="id")
    for train, test in every_split(dataset_of(frame, "Churn")):
        assert not set(train % 60) & set(test % 60)


@pytest.mark.parametrize("levels", [(2, 2), (4, 3, 2), (60,), (3, 3, 3, 3, 2)])
def test_rows_that_repeat_by_nature_are_not_tied_together(levels):
    generator = np.random.default_rng(0)
    codes = np.column_stack([generator.integers(count, size=1500) for count in levels])
    frame = pd.DataFrame(codes).map("v{}".format).add_prefix("c")
    dataset = dataset_of(frame.assign(y=codes.sum(axis=1) % 2), "y")
    assert len(set(make_splits(dataset, ValidationOptions(), 0).blocks)) == 1500


def test_a_sample_keeps_every_class():
    frame = customers(2000).assign(Churn=["a", "b"] * 999 + ["rare", "rare"])
    dataset = dataset_of(frame, "Churn")
    rows = np.arange(2000)
    sample = make_splitter(dataset, rows, ValidationOptions(), 0).sample(rows, 50)
    assert set(dataset.y[sample]) == {0, 1, 2}
    assert len(set(sample)) == len(sample) <= 53


@pytest.mark.parametrize(
    ("options", "message"),
    [({"folds": 50}, "more than the table can fill"), ({"repeats": 2, "shuffle": False}, "same")],
)
def test_impossible_protocols_are_refused(options, message):
    with pytest.raises(FoldwiseError, match=message):
        make_splits(dataset_of(customers(30), "Churn"), ValidationOptions(**options), 0)


def test_the_bootstrap_ranks_on_all_rows():
    options = ValidationOptions(assessment="bootstrap")
    splits = make_splits(dataset_of(customers(600), "Churn"), options, 0)
    assert (len(splits.outer), splits.inner, len(splits.development)) == (0, [], 600)
    assert (splits.folds == TEST).sum(axis=0).tolist() == [splits.repeats] * 600


def test_many_classes_are_scored_on_fewer_rows():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame({"x": generator.random(16_000), "y": generator.integers(100, size=16_000)})
    dataset = dataset_of(frame, "y", task="classification")
    splits = make_splits(dataset, ValidationOptions(assessment="none"), 0)
    assert all(3000 <= len(fold.test) <= 3100 for fold in unpack(splits.folds))


def test_unevenly_tied_times_run():
    frame = customers(600).assign(t=np.repeat([2020, 2021, 2022], [20, 577, 3]))
    splits = make_splits(dataset_of(frame, "tenure", time="t"), ValidationOptions(), 0)
    assert [(len(a), len(b)) for a, b in unpack(splits.folds)] == [(20, 577), (597, 3)]


def test_two_groups_give_two_folds():
    frame = customers(300).assign(g=["a", "b"] * 150)
    splits = make_splits(dataset_of(frame, "tenure", group="g"), ValidationOptions(stable=True), 0)
    assert len(splits.folds) == 2
    assert all(frame.g[test].nunique() == 1 for _, test in unpack(splits.folds))


def test_no_time_ordered_fold_trains_on_one_class():
    frame = customers(200).assign(day=np.arange(200) // 2)
    frame.loc[:80, "Churn"] = "No"
    dataset = dataset_of(frame, "Churn", time="day")
    assert all(np.ptp(dataset.y[train]) for train, _ in every_split(dataset))


@pytest.mark.parametrize("seed", range(300))
def test_any_small_table_is_split_or_the_advice_works(seed):
    generator = np.random.default_rng(seed)
    rows = int(generator.choice([6, 12, 40]))
    y = generator.permutation(np.arange(rows) < generator.integers(2, rows - 1))
    frame = pd.DataFrame(
        {
            "x": generator.random(rows),
            "g": generator.integers(generator.integers(1, 6), size=rows),
            "t": generator.geometric(generator.choice([0.1, 0.7]), size=rows),
            "y": generator.random(rows) if seed % 2 else y,
        }
    )
    data = {
        role: name for role, name in (("group", "g"), ("time", "t")) if generator.random() < 0.6
    }
    choices = {
        "folds": ["auto", 2, 10],
        "repeats": ["auto", 3],
        "assessment": ["auto", "test", "nested", "bootstrap"],
        "test_size": [0.01, 0.2, 0.9],
        "shuffle": [True, False],
        "stable": [True, False],
    }
    options = {key: values[generator.integers(len(values))] for key, values in choices.items()}

    def follow(settings):
        """Every setting that a message offers must lead on to a split."""
        dataset = dataset_of(frame, "y", **{k: v for k, v in settings.items() if k in data})
        chosen = ValidationOptions(**{k: v for k, v in settings.items() if k not in data})
        try:
            splits = make_splits(dataset, chosen, 0)
        except FoldwiseError as error:
            message = str(error)
        else:
            assert len(splits.folds) >= 2
            for parts in (splits.folds, splits.outer, *splits.inner):
                assert all(len(train) and len(test) for train, test in unpack(parts))
            return
        remedies = re.findall(
            r"(?:--|validation\.)(\w+)[ =](none|bootstrap|apart|\d+(?! is|\d))", message
        )
        assert remedies, message
        for key, value in remedies:
            assert str(settings.get(key)) != value, message
            follow(settings | {key: value})

    follow(data | options)


@given(st.integers(0, 999), st.booleans(), st.booleans(), st.booleans())
def test_early_stopping_respects_groups_classes_and_time(seed, grouped, timed, stable):
    generator = np.random.default_rng(seed)
    frame = customers(900, seed).assign(
        subject=generator.integers(300, size=900), day=generator.integers(90, size=900)
    )
    frame.loc[seed % 450 * 2, ["Churn", "day"]] = "Rare", 0
    roles = ({"group": "subject"} if grouped else {}) | ({"time": "day"} if timed else {})
    dataset, options = dataset_of(frame, "Churn", **roles), ValidationOptions(stable=stable)
    splitter = make_splitter(dataset, make_splits(dataset, options, 0).blocks, options, 0)
    rows = np.arange(0, 900, 2)
    split = splitter.stopping_split(rows)
    if split is None:
        # The rare row's subject may span the cut, and be given to the held-out side.
        assert grouped
        assert timed
        return
    train, held = split
    assert set(train) | set(held) <= set(rows)
    assert not set(splitter.groups[train]) & set(splitter.groups[held])
    assert set(dataset.y[train]) == {0, 1, 2}
    if timed:
        assert frame.day[train].max() < frame.day[held].min()
    if not (grouped and timed):
        assert len(train) + len(held) == len(rows)
        assert len(held) / len(rows) == pytest.approx(0.15, abs=0.06)


@pytest.mark.parametrize(("rows", "groups"), [(30, 30), (300, 2), (300, 1)])
def test_too_few_rows_or_groups_give_no_early_stopping(rows, groups):
    dataset = dataset_of(customers(rows), "Churn")
    splitter = make_splitter(dataset, np.arange(rows) % groups, ValidationOptions(), 0)
    assert splitter.stopping_split(np.arange(rows)) is None
