"""Each library's private API is imported in one file, and is still what that file takes it for."""

import re

import numpy as np
import pytest
from support import ROOT

from foldwise.core import private_sklearn
from foldwise.estimators import KNNClassifier

PRIVATE_IMPORT = re.compile(
    r"^\s*from (?!foldwise)(\w+)(?:[\w.]*\._[\w.]* import|[\w.]* import \(?\s*_[a-z])", re.M
)


def test_there_is_one_place_for_each_library():
    places = {}
    for path in (ROOT / "src").rglob("*.py"):
        for library in PRIVATE_IMPORT.findall(path.read_text(encoding="utf-8")):
            places.setdefault(library, set()).add(path.name)
    assert places["sklearn"] == {"private_sklearn.py"}
    assert all(len(files) == 1 for files in places.values()), places


def test_scikit_learns_checks_of_parameters_and_weights():
    with pytest.raises(private_sklearn.InvalidParameterError, match="'n_neighbors'"):
        private_sklearn.check_parameters(KNNClassifier(n_neighbors=0))
    assert private_sklearn.check_sample_weight(None, np.eye(2)).tolist() == [1, 1]
