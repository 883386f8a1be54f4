"""The verdict in everyday words: which model, how well it does, and what drives it."""

from collections.abc import Iterator

import numpy as np

from foldwise.core.formatting import joined, percent, rounded
from foldwise.core.records import Effect
from foldwise.verdict.case import Case

MAX_DRIVERS = 3
# A curve that turns back by less than this share of its range counts as going one way.
MAX_REVERSAL = 0.2
# A curve with less than this share of the widest one's range is no driver.
MIN_SWING = 0.1
FEW_ROWS = 100
MIN_GAIN = 0.005  # in accuracy, over always guessing
YEARS = frozenset(range(1000, 2200))


def summary(case: Case) -> list[str]:
    if case.winner.standing == "baseline":
        return ["No model here predicts better than always giving the same answer."] * (
            len(case.trials) > 1
        )
    drivers = [] if case.beats_guessing is False else case.training.effects[:MAX_DRIVERS]
    least = MIN_SWING * max((np.ptp(one.means) for one in drivers), default=0)
    drivers = [one for one in drivers if np.ptp(one.means) >= least and _direction(case, one)]
    return [
        _advice(case),
        *_performance(case),
        *_doubt(case),
        *(_direction(case, one) for one in drivers),
        *_tied_columns(drivers),
        *_readable_twin(case),
    ]


def _advice(case: Case) -> str:
    name = case.winner.model
    about = case.training.about.get(name, "")
    if case.training.members and not about:
        about = "a weighted mean of several models" * (name == case.trials[-1].model)
    model = f"{case.winner.name}: {about}" if about else case.winner.name
    if case.beats_guessing is False:
        return (
            "No model is shown to predict better than guessing, so rely on none. The winner is "
            f"{model}."
        )
    if len(case.trials) == 1:
        return f"The model is {model}."
    if _is_no_better_as_saved(case):
        return (
            f"The winner is {model}. But fitted on all rows it does no better than guessing, even "
            f"on those rows, so do not count on its {case.metric.title}."
        )
    # Without an estimate, as in a lesson, a first place is no advice.
    return f"{'Use' if case.evaluation.test else 'The first on these folds is'} {model}."


def _is_no_better_as_saved(case: Case) -> bool:
    """A few rare labels that its folds got right by luck may be gone in the final fit."""
    saved, name = case.training.summaries.get(case.training.winner), case.metric.name
    if not saved or name not in saved.fit or name not in case.evaluation.guessing:
        return False
    return case.metric.of_labels and saved.fit[name] <= case.evaluation.guessing[name] + 1e-9


def _hundred(share: float) -> str:
    return percent(share).removesuffix("%").removesuffix(".0")


def _performance(case: Case) -> Iterator[str]:
    scores, schema = case.expected, case.schema
    where = "On new rows" if case.evaluation.test else "On held-out rows"
    if reading := case.evaluation.alternative and case.splits.alternative:
        where = f"For {reading.usual},"
    if not schema.classes:
        guess = "the average rate" if schema.named("exposure") else "the average"
        yield (
            f"{where} its prediction of “{schema.target}” is typically off by "
            f"{rounded(scores['mae'])}. Always guessing {guess} is off by "
            f"{rounded(case.evaluation.guessing['mae'])}."
        )
    elif schema.positive is None:
        commonest = int(case.held.support.argmax())
        yield (
            f"{where} it gives {_hundred(scores['accuracy'])} of 100 the right “{schema.target}”. "
            f"Always guessing {case.label(commonest)} gets "
            f"{_hundred(case.held.support[commonest])}."
        )
        gain = scores["accuracy"] - case.held.support[commonest]
        if gain < MIN_GAIN and case.beats_guessing is not False:
            yield _why_no_more_right(case)
    elif not (case.held.prediction.values == schema.positive).any():
        yield (
            f"{where} it never flags one as {case.label(schema.positive)}: none reaches the "
            "cut-off, which --costs sets."
        )
    else:
        yield (
            f"{where} it finds {_hundred(scores['recall'])} of 100 whose “{schema.target}” is "
            f"{case.label(schema.positive)}, and is right for {_hundred(scores['precision'])} of "
            "100 "
            f"that it flags. Flagging at random would be right for "
            f"{_hundred(case.held.support[schema.positive])}."
        )


def _why_no_more_right(case: Case) -> str:
    if case.training.decision.goal == "likeliest":
        return (
            "So its labels gain next to nothing on that guess. To find more of the rarer "
            "classes, add --metric balanced_accuracy."
        )
    found, guessed = case.expected["recall"], case.evaluation.guessing["recall"]
    return (
        f"It aims at the rarer classes instead: it finds {_hundred(found)} of 100 in "
        f"the average class, and that guess finds {_hundred(guessed)}."
    )


def _doubt(case: Case) -> Iterator[str]:
    """The ranges of the figures that were just given."""
    rows, schema = len(np.unique(case.training.held_out.rows)), case.schema
    quoted = {"mae": "the typical error"}
    if schema.positive is not None:
        quoted = {"recall": "those found", "precision": "the right flags"}
    elif schema.classes:
        quoted = {"accuracy": "the right answers"}
    ranges = []
    for name, words in quoted.items():
        found = case.evaluation.test.get(name)
        if found and found.low is not None and found.high is not None:
            low, high = (
                _hundred(end) if schema.classes else rounded(end, 2)
                for end in (found.low, found.high)
            )
            ranges.append(f"{words} may be anything from {low} to {high}")
    if rows < FEW_ROWS and ranges:
        doubts = ", and ".join(ranges)
        yield f"Those figures rest on only {rows} rows and could be far off: {doubts}."


def _readable_twin(case: Case) -> Iterator[str]:
    readable = case.training.readable
    is_apart = readable is not None and readable != case.training.winner
    if is_apart and readable in case.evaluation.tied and case.beats_guessing is not False:
        yield f"If people must read the model, {case.trials[readable].name} is as good."


def _tied_columns(drivers: list[Effect]) -> Iterator[str]:
    pairs: dict[frozenset[str], str] = {}
    for one in drivers:
        if one.tied_to:
            words = f"“{one.feature}” goes closely with “{one.tied_to}”"
            pairs.setdefault(frozenset((one.feature, one.tied_to)), words)
    if pairs:
        yield (
            f"But {joined(list(pairs.values()))}. Few rows show one changing without the other, "
            "so do not rely on the effect of either alone."
        )


def _direction(case: Case, effect: Effect) -> str:
    """It is empty if the effect is too small to show."""
    means, values = np.array(effect.means), effect.values
    what = (
        f"the chance that “{case.schema.target}” is “{effect.label}”"
        if effect.label
        else f"the predicted “{case.schema.target}”"
    )
    low, high = int(means.argmin()), int(means.argmax())

    # A pressure of 1,013 to 1,021 needs more digits than a price of 100 to 900.
    digits = 3 + sum(np.abs(means).max() > times * np.ptp(means) for times in (10, 100))

    def mean(place: int) -> str:
        return percent(means[place]) if effect.label else rounded(means[place], digits)

    are_years = all(one in YEARS for one in values)

    def value(place: int) -> str:
        found = values[place]
        if are_years:
            return f"{found:.0f}"
        return (
            f"“{found}”"
            if isinstance(found, str)
            else rounded(found, 6 if found % 1 == 0 else 3 + 2 * (abs(found) > 1000))
        )

    if mean(low) == mean(high):
        return ""
    steps = np.diff(means)
    back = min(steps.clip(0).sum(), -steps.clip(None, 0).sum())
    if isinstance(values[0], str) or back > MAX_REVERSAL * np.ptp(means):
        return (
            f"By “{effect.feature}”, {what} is highest at {value(high)} ({mean(high)}) and lowest "
            f"at {value(low)} ({mean(low)})."
        )
    return (
        f"As “{effect.feature}” rises from {value(0)} to {value(-1)}, {what} "
        f"{'rises' if means[-1] > means[0] else 'falls'} from {mean(0)} to {mean(-1)}."
    )
