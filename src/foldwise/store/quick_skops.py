"""Importing skops a second sooner."""

from importlib import import_module

import sklearn.utils


def import_skops_quickly() -> None:
    """Skip skops's import of all scikit-learn, which only fills its list of trusted estimators.

    Foldwise vets each type itself. The shorter list holds for the whole process, so only the
    command calls this, never the Python interface.
    """
    census, sklearn.utils.all_estimators = sklearn.utils.all_estimators, list
    try:
        import_module("skops.io")
    finally:
        sklearn.utils.all_estimators = census
