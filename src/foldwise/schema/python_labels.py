"""Class labels as a Python user expects them back."""

from typing import Any

import pandas as pd

from foldwise.core.dataset import Schema


def python_labels(schema: Schema, frame: pd.DataFrame | None) -> list[Any]:
    """The frame's own values; for a file, numbers and booleans if that changes no spelling."""
    if frame is not None:
        own = [column for name, column in frame.items() if str(name).strip() == schema.target]
        values = pd.Series(own[0].dropna().unique()).tolist() if own and schema.classes else []
        plain = [value for value in values if isinstance(value, str | int | float)]
        spelt = {str(value).removesuffix(".0"): value for value in plain}
        spelt |= {str(value): value for value in plain}
        if all(label in spelt for label in schema.classes):
            return [spelt[label] for label in schema.classes]
    if schema.classes == ["False", "True"]:
        return [False, True]
    numbers = pd.to_numeric(pd.Series(schema.classes, dtype=object), errors="coerce").tolist()
    is_exact = [str(number) for number in numbers] == schema.classes and "nan" not in schema.classes
    return numbers if is_exact else list(schema.classes)
