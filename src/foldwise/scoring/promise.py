"""Whether new rows bear out the score that a study promised."""

import math
from collections.abc import Mapping

from foldwise.core.formatting import rounded
from foldwise.core.records import Estimate
from foldwise.metrics import Metric
from foldwise.scoring.records import Outcome
from foldwise.verdict.intervals import with_interval

# Rows that cannot rule out this much more error, as a share of the promised, prove little.
LOOSE = 0.5
# A second metric must be worse by this share of its error, so that it adds few false alarms.
GROSS = 0.25


def judge_promise(
    metric: Metric, found: Estimate, promised: Estimate | None
) -> tuple[Outcome, str]:
    """Both scores are noisy. A difference within the metric's margin counts as none."""
    lead = stated(metric, found, promised)
    if promised is None:
        return "undecided", lead
    gain = _gain(metric, found, promised)
    if gain.low is None or gain.high is None:
        return "undecided", f"{lead} Without both intervals, luck cannot be told from change."
    error = metric.error(promised.value)
    if abs(gain.value) > metric.margin * error and gain.low * gain.high > 0:
        by = "by more than the noise of both scores explains"
        if gain.value < 0:
            return "broken", f"{lead} The promise does not hold: the model does worse, {by}."
        return "exceeded", f"{lead} The promise holds, and the model does better, {by}."
    if gain.low * gain.high > 0:
        return "holds", f"{lead} The promise holds: the difference is too small to matter."
    doubt = f" But the scores are too noisy to rule out one that is {rounded(-gain.low)} worse."
    within = "The promise holds: the difference is within the noise of both scores."
    return "holds", f"{lead} {within}{doubt * (-gain.low > LOOSE * error)}"


def broken_elsewhere(
    metrics: Mapping[str, Metric], found: Mapping[str, Estimate], promised: Mapping[str, Estimate]
) -> str | None:
    """A model can keep its ranking of the rows while its labels or probabilities go wrong."""
    for name, what in (("accuracy", "labels"), ("log_loss", "probabilities")):
        if name in found and name in promised:
            metric, pair = metrics[name], (found[name], promised[name])
            gain = _gain(metric, *pair)
            if gain.high is not None and gain.high < -GROSS * metric.error(promised[name].value):
                return (
                    f"The promise does not hold: the {what} are far worse. {stated(metric, *pair)}"
                )
    return None


def stated(metric: Metric, found: Estimate, promised: Estimate | None) -> str:
    lead = f"{metric.title[0].upper()}{metric.title[1:]} is {with_interval(found)}"
    if promised is None:
        return f"{lead}. The study promised none."
    return f"{lead}, and the study promised {with_interval(promised)}."


def _gain(metric: Metric, found: Estimate, promised: Estimate) -> Estimate:
    return difference(found, promised) if metric.sign > 0 else difference(promised, found)


def difference(one: Estimate, other: Estimate) -> Estimate:
    """Of two independent scores, with an interval that keeps the lopsidedness of their own.

    This is the method of variance estimates recovery.
    """
    value = one.value - other.value
    if one.low is None or one.high is None or other.low is None or other.high is None:
        return Estimate(value=value, low=None, high=None)
    return Estimate(
        value=value,
        low=value - math.hypot(one.value - one.low, other.high - other.value),
        high=value + math.hypot(one.high - one.value, other.value - other.low),
    )
