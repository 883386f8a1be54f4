"""What MLflow calls to serve a logged model. Stored models name this module, so it stays here."""

from typing import Any

import pandas as pd

from foldwise.api.predictor import load


class _Served:
    def __init__(self, folder: str) -> None:
        self._predictor = load(folder)

    def predict(self, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        table = pd.concat(self._predictor.stream(pd.DataFrame(model_input)), ignore_index=True)
        return table.astype({"prediction": object if self._predictor.schema.classes else float})


def _load_pyfunc(folder: str) -> _Served:
    return _Served(folder)
