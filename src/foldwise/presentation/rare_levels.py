"""Keep the names of rare levels off the page, since each could be a person's."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from foldwise.core.records import ModelSummary
from foldwise.store.result import Result

MIN_ROWS = 5
# A column of no more levels than this holds kinds of thing, however small the table is.
MAX_PLAIN_LEVELS = 5
# What stands around a level in terms, branches, rules and sentences.
_BEFORE, _AFTER = r"^|(?<== )|(?<=, )|(?<=[{“'])", r"$|, | and | then | ×|[}”'^]"


class _Aliases:
    """A rare level has the same alias, such as "(rare 3)", wherever it stands."""

    def __init__(self, X: pd.DataFrame) -> None:
        self.columns: dict[str, dict[str, str]] = {}
        for name in X.columns[X.dtypes == "category"]:
            counts = X[name].value_counts(sort=False)
            counts = counts[counts > 0]
            rare = counts.index[counts < MIN_ROWS]
            if len(counts) > MAX_PLAIN_LEVELS and len(rare):
                self.columns[name] = {level: f"(rare {n})" for n, level in enumerate(rare, 1)}

    def level(self, column: str, value: Any) -> Any:
        return self.columns.get(column, {}).get(value, value)

    def text(self, text: str, column: str | None = None) -> str:
        """Without a ``column``, it goes by those that the text mentions."""
        for name, aliases in self.columns.items():
            if name == column or (column is None and name in text):
                text = _replaced(text, aliases)
        return text


def _replaced(text: str, aliases: dict[str, str]) -> str:
    found = sorted((level for level in aliases if level in text), key=len, reverse=True)
    if not found:
        return text
    pattern = f"(?:{_BEFORE})(?:{'|'.join(map(re.escape, found))})(?={_AFTER})"
    return re.sub(pattern, lambda match: aliases[match[0]], text)


def hide_rare_levels(result: Result, X: pd.DataFrame) -> Result:
    """A copy to present, in which the rare levels of the features ``X`` have aliases."""
    aliases, training, schema = _Aliases(X), result.training, result.schema
    if not aliases.columns:
        return result
    axes = [
        axis.model_copy(update={"levels": [aliases.level(axis.name, v) for v in axis.levels]})
        if axis.levels
        else axis
        for axis in training.grid.axes
    ]
    held = {name: aliases.level(name, value) for name, value in training.grid.held.items()}
    shown = {
        "grid": training.grid.model_copy(update={"axes": axes, "held": held}),
        "summaries": {n: _summary(one, aliases) for n, one in training.summaries.items()},
        "effects": [
            one.model_copy(update={"values": [aliases.level(one.feature, v) for v in one.values]})
            for one in training.effects
        ],
    }
    note = (
        f"A value that fewer than {MIN_ROWS} rows have could name a person, so this page writes "
        "it as (rare 1), (rare 2) and so on. The saved models know the real values."
    )
    table = replace(schema, notes=[*map(aliases.text, schema.notes), note])
    summary = list(map(aliases.text, result.evaluation.summary))
    return replace(
        result,
        preparation=result.preparation.model_copy(update={"table": table}),
        training=training.model_copy(update=shown),
        evaluation=result.evaluation.model_copy(update={"summary": summary}),
    )


def _summary(summary: ModelSummary, aliases: _Aliases) -> ModelSummary:
    tested = {node["id"]: node["feature"] for node in summary.tree}

    def axis(one: dict[str, Any]) -> dict[str, Any]:
        return one | {"values": [aliases.level(one["name"], value) for value in one["values"]]}

    shown = {
        "coefficients": [row | {"term": aliases.text(row["term"])} for row in summary.coefficients],
        "coefficient_note": aliases.text(summary.coefficient_note),
        "tree": [
            node | {"branch": aliases.text(node["branch"], tested.get(node["parent"]))}
            for node in summary.tree
        ],
        "rules": list(map(aliases.text, summary.rules)),
        "terms": [term | {"axes": list(map(axis, term["axes"]))} for term in summary.terms],
    }
    return summary.model_copy(update=shown)
