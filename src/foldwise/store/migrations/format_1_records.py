"""The records of format 1, as those of format 2."""

from typing import Any

Content = dict[str, Any]
_HOLD_NO_ROWS = ("foldwise.estimators.linear.", "foldwise.estimators.trees.", "sklearn.dummy")


def preparation(old: Content) -> Content:
    return old | {"table": schema(old["table"])}


def schema(old: Content) -> Content:
    """Its models must go on reading new rows by the rules that their training table was read by."""
    return old | {"reading": old["reading"] | {"literal": True, "encodings": ["cp1252", "gb18030"]}}


def training(old: Content) -> Content:
    held = old["held_out"]
    held["folds"], held["clusters"] = held.pop("rounds"), held.pop("blocks")
    held["prediction"] = [held.pop(part) for part in ("values", "scores", "probabilities")]
    return old | {"grid": old["slice"], "summaries": old["portraits"]}


def evaluation(old: Content) -> Content:
    """A tie then meant only that no difference was found."""
    reference = next(index for index in old["tied"] if str(index) not in old["p_values"])
    contrasts = {
        index: {"outcome": "undecided"} for index in old["p_values"] if int(index) in old["tied"]
    }
    return old | {"reference": reference, "contrasts": contrasts}


def model_index(old: Content) -> Content:
    kinds = old["kinds"]
    return old | {
        "table": schema(old["table"]),
        "stems": {name: f"models/{name}" for name in kinds},
        "holds_rows": {name: not kind.startswith(_HOLD_NO_ROWS) for name, kind in kinds.items()},
        "foreign": {name: [] for name in kinds},
        "decision": {},
    }
