"""A logged model's signature, which is written without loading it, lists what it serves."""

import pytest
from sklearn.linear_model import RidgeClassifier
from support import customers

import foldwise
from foldwise.api.serving import _answer
from foldwise.store.studies import open_result
from foldwise.tracking.logged_model import Winner

pytestmark = pytest.mark.usefixtures("undrawn", "here")
TABLE = customers(80).drop(columns="id")
KINDS = {"string": "O", "long": "i", "double": "f", "boolean": "b"}


@pytest.mark.parametrize(
    ("y", "options"),
    [
        (TABLE.plan, {"overrides": ["model=svm"]}),
        (TABLE.Churn == "Yes", {"overrides": ["model=cart"]}),
        ((TABLE.Churn == "Yes") * 7, {"models": [RidgeClassifier()]}),
        (TABLE.Churn, {"overrides": ["model=linear_svm", "model.postprocess.calibration=none"]}),
        (TABLE.tenure, {"overrides": ["model=linear"]}),
    ],
)
def test_the_signature_lists_the_served_columns(y, options):
    folder = foldwise.compare(TABLE[["charge"]].assign(y=y), "y", **options, out="results").folder
    served = _answer(foldwise.load(folder), TABLE)
    promised = Winner.of(open_result(folder), folder).outputs
    assert [(name, KINDS[kind]) for name, kind in promised.items()] == [
        (name, dtype.kind) for name, dtype in served.dtypes.items()
    ]
