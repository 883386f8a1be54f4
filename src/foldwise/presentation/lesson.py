"""A study's lesson, whose numbers are looked up in its result so that they cannot disagree."""

import math
import re

from foldwise.core.formatting import number
from foldwise.presentation.wording import cv_summary
from foldwise.store.result import Result

_FIELD = re.compile(r"\{([^{}|]+)\|([^{}|]+)\}")


def fill_lesson(text: str, result: Result) -> str:
    """Replace each ``{CANDIDATE|NUMBER}``. Without one of them the lesson is void, and empty."""
    found = {field: _look_up(result, *field) for field in _FIELD.findall(text)}
    if any(math.isnan(value) for value in found.values()):
        return ""
    return _FIELD.sub(lambda match: number(found[match.groups()]), text)


def _look_up(result: Result, name: str, wanted: str) -> float:
    for index, trial in enumerate(result.training.trials):
        if trial.name == name:
            numbers = {"cv": cv_summary(result, trial)[0]}
            if summary := result.training.summaries.get(index):
                numbers |= summary.facts
                numbers["fit"] = summary.fit.get(result.training.metric, math.nan)
                numbers["iterations"] = (
                    len(summary.loss_curve) - 1 if summary.loss_curve else math.nan
                )
                for row in summary.coefficients:
                    numbers[f"estimate {row['term']}"] = row["estimate"]
                for row in summary.gains.get(0, []):
                    numbers[f"gain {row['feature']}"] = row.get("gain", math.nan)
            return numbers.get(wanted, math.nan)
    return math.nan
