"""The textbook figures."""

import numpy as np
import pandas as pd
import pytest

from foldwise.estimators import C45Classifier, CARTClassifier, ID3Classifier

SUITORS = pd.DataFrame(
    [
        ["yes", "yes", "good", "yes"],
        ["yes", "no", "good", "no"],
        ["yes", "yes", "plain", "no"],
        ["no", "yes", "good", "no"],
        ["no", "yes", "good", "no"],
        ["no", "yes", "plain", "no"],
        ["no", "no", "good", "no"],
    ],
    columns=["income", "height", "looks", "willing"],
)


def study(table, model):
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    return model.fit(X, y), model.gain_table(X, y).set_index("feature")


@pytest.fixture
def read(reference):
    return lambda name: pd.read_csv(reference / "trees" / name).drop(
        columns="编号", errors="ignore"
    )


def test_seven_rows():
    model, gains = study(SUITORS, ID3Classifier())
    entropy = model.tree_["nodes"]["impurity"][0]
    assert entropy == pytest.approx(0.5917, abs=5e-5)
    assert entropy - gains.loc["income", "gain"] == pytest.approx(0.3936, abs=5e-5)
    assert list(gains["gain"]) == pytest.approx([0.1981, 0.0760, 0.0760], abs=5e-5)
    assert gains.loc["income", "split_info"] == pytest.approx(0.9852, abs=5e-5)
    assert gains.loc["income", "gain_ratio"] == pytest.approx(0.2011, abs=5e-5)
    assert gains.loc["income", "gini"] == pytest.approx(3 / 7 * (1 - (1 / 3) ** 2 - (2 / 3) ** 2))
    assert model.rules() == [
        "if income = no then no (4 of 4 rows)",
        "if income = yes and height = no then no (1 of 1 row)",
        "if income = yes and height = yes and looks = good then yes (1 of 1 row)",
        "if income = yes and height = yes and looks = plain then no (1 of 1 row)",
    ]


@pytest.mark.parametrize("model", [C45Classifier(), CARTClassifier(), CARTClassifier("entropy")])
def test_all_methods_score_two_valued_columns_alike(model):
    pd.testing.assert_frame_equal(study(SUITORS, model)[1], study(SUITORS, ID3Classifier())[1])


def test_play_tennis(read):
    model, gains = study(read("play_tennis_nominal.csv"), ID3Classifier())
    expected = {"Outlook": 0.2467, "Humidity": 0.1518, "Wind": 0.0481, "Temp.": 0.0292}
    assert gains["gain"].to_dict() == pytest.approx(expected, abs=5e-5)
    assert model.get_n_leaves() == 5


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("watermelon_2.0.csv", [0.1081, 0.1427, 0.1408, 0.3806, 0.2892, 0.0060]),
        ("watermelon_2.0a_missing.csv", [0.2520, 0.1712, 0.1448, 0.4236, 0.2888, 0.0057]),
    ],
)
def test_watermelon_gains(read, name, expected):
    model, gains = study(read(name), ID3Classifier())
    assert list(gains["gain"]) == pytest.approx(expected, abs=5e-5)
    assert model.describe()[0]["feature"] == "纹理"


def test_watermelon_has_an_empty_branch_that_predicts_as_its_parent(read):
    model, _ = study(read("watermelon_2.0.csv"), ID3Classifier())
    nodes = model.describe()
    (empty,) = [node for node in nodes if node["rows"] == 0]
    assert (empty["branch"], empty["prediction"]) == ("浅白", "是")
    assert nodes[empty["parent"]]["prediction"] == "是"
    assert model.get_n_leaves() == len(model.rules()) == 9


def test_watermelon_thresholds(read):
    _, gains = study(read("watermelon_3.0.csv"), ID3Classifier())
    found = gains.loc[["密度", "含糖率"], ["gain", "threshold"]]
    np.testing.assert_allclose(found, [[0.2624, 0.3815], [0.3493, 0.126]], atol=5e-5)


def test_golf_thresholds_are_values_of_the_table(read):
    table = read("golf_numeric.csv")
    model, _ = study(table, C45Classifier())
    bounds = [float(node["branch"][2:]) for node in model.describe() if "≤" in node["branch"]]
    assert model.get_n_leaves() == 5
    assert len(bounds) == 1
    assert bounds[0] in set(table["Humidity"])
