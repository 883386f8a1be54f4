"""The verdict in an analyst's words."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from foldwise.core.formatting import joined, percent, rounded
from foldwise.core.records import Contrast
from foldwise.core.splits import TEST, Splits
from foldwise.search.select import contenders
from foldwise.verdict.case import Case
from foldwise.verdict.intervals import with_interval
from foldwise.verdict.subgroups import subgroup_sentences

_GOALS = {
    "f1": "chosen for the best F1",
    "precision": "which weighs precision twice as much as recall",
    "recall": "which weighs recall twice as much as precision",
    "balanced_accuracy": "its share of the rows, which is best for balanced accuracy",
}


def verdict(case: Case) -> list[str]:
    parts = (_choice, _performance, _rivals, _readable, _yardsticks, _decision, _drivers, _bounds)
    return [
        *(sentence for part in parts for sentence in part(case)),
        *subgroup_sentences(case.evaluation.subgroups),
    ]


def protocol(splits: Splits, choices: int) -> str:
    repeated = f", repeated {splits.repeats} times" if splits.repeats > 1 else ""
    ranked = (
        f"Candidates were ranked on {len(splits.folds) // splits.repeats} {splits.scheme} folds "
        f"of {len(splits.development):,} rows{repeated}."
    )
    resampled = (
        "To take the luck of the choice out of the winner's score, the choice was made again on "
        "resamples of the held-out rows, and judged on those left out."
    )
    assessed = {
        "bootstrap": resampled if choices > 1 else "There was nothing to choose among.",
        "test": f"{np.count_nonzero(splits.outer == TEST):,} other rows tested the winner.",
        "nested": f"The whole choice was made again in each of {len(splits.outer)} outer folds, "
        "and tested on that fold's rows.",
        "none": "No rows were kept from the choice.",
    }
    return f"{ranked} {assessed[splits.assessment]} Saved models are refitted on all rows."


def _entrants(case: Case) -> list[int]:
    """Those that could have won, also if they were dropped on the way."""
    dropped = [
        n for n, t in enumerate(case.trials) if t.status == "dropped" and t.standing != "yardstick"
    ]
    return [*contenders(case.trials, case.metric), *dropped]


def _choice(case: Case) -> Iterator[str]:
    winner, best, rule = case.training.winner, case.evaluation.reference, case.training.rule
    name, count = case.winner.name, len(_entrants(case))
    scored = f"a cross-validated {case.metric.title} of {case.score(case.cv(winner))}"
    top = f"{case.trials[best].name}, at {case.score(case.cv(best))}"
    if count == 1:
        yield f"The only contender is {name}, with {scored}."
    elif winner == best:
        yield f"The best of {count} contenders is {name}, with {scored}."
    elif rule == "readable":
        yield (
            f"The winner is the best readable model, {name}, with {scored}. The most accurate is "
            f"{top}."
        )
    elif rule == "one_se":
        yield (
            f"By the one-standard-error rule the winner is {name}, with {scored}. The best is "
            f"{top}."
        )
    else:
        yield (
            f"The winner of {count} contenders is {name}, with {scored}. The best score is that of "
            f"{top}, but so small a lead could be chance."
        )


def _performance(case: Case) -> Iterator[str]:
    test, splits = case.evaluation.test.get(case.metric.name), case.splits
    if test is None:
        if splits.assessment != "none":
            yield (
                "The rows that judge the winner are too few or too alike to define its "
                f"{case.metric.title}."
            )
        elif len(_entrants(case)) > 1:
            yield "There is no independent estimate, so that score may flatter the choice."
        return
    basis = {
        "test": "judging by the test rows",
        "nested": "judging by nested cross-validation",
        "bootstrap": "allowing for the luck of the choice"
        if len(_entrants(case)) > 1 and test.low is not None
        else "judging by all held-out rows together",
    }[splits.assessment]
    reading, other = splits.alternative, case.evaluation.alternative
    lead = f"For {reading.usual}," if reading and other else "On new rows"
    yield f"{lead} expect {with_interval(test)}, {basis}."
    if reading and other:
        yield f"For {reading.label}, expect {with_interval(other)}."
    cv = case.cv(case.training.winner)
    if splits.assessment == "test" and test.low is not None and test.high is not None:
        easier = case.metric.sign * (test.value - cv) > 0
        if easier and not test.low <= cv <= test.high:
            yield (
                f"But cross-validation, at {case.score(cv)}, is worse than all of that interval: "
                "the test rows may be easier than most."
            )
    if test.low is None:
        count = len(np.unique(case.training.held_out.clusters))
        yield (
            f"That rests on only {count} independent groups or rows, too few for an interval: "
            "another could score very differently."
        )


def _rivals(case: Case) -> Iterator[str]:
    evaluation, winner = case.evaluation, case.training.winner
    others = [n for n in _entrants(case) if n != evaluation.reference]
    outcomes = Counter[str](
        evaluation.contrasts[n].outcome if n in evaluation.contrasts else case.trials[n].status
        for n in others
    )
    margin = f"{case.metric.margin:.0%}"
    wording = {
        "as good": f"as good (shown to have at most {margin} more error)",
        "undecided": "undecided on these rows",
        "worse": "worse",
    }
    parts = [
        f"{outcomes[key]} {'is' if outcomes[key] == 1 else 'are'} {text}"
        for key, text in wording.items()
        if outcomes[key]
    ]
    if dropped := outcomes["dropped"]:
        parts.append(f"{dropped} {'was' if dropped == 1 else 'were'} dropped early")
    if rest := outcomes["ok"] + outcomes["not converged"]:
        parts.append(f"{rest} ranked too low to be compared row by row")
    if parts:
        yield f"Beside the best score, {joined(parts)}."
    plainest = evaluation.simplest
    if case.trials[plainest].complexity[0] < case.winner.complexity[0] and plainest != winner:
        yield (
            f"The simplest that is as good is {case.trials[plainest].name}, at "
            f"{case.score(case.cv(plainest))}."
        )
    elif case.trials[plainest].complexity < case.winner.complexity and case.winner.named:
        yield (
            f"A simpler setting is as good: {case.trials[plainest].name}, at "
            f"{case.score(case.cv(plainest))}."
        )
    contrast = evaluation.contrasts.get(winner)
    if contrast and contrast.outcome == "worse" and case.training.rule != "readable":
        yield f"The winner is among the worse ones: it has {_excess(contrast)}."


def _excess(contrast: Contrast) -> str:
    excess = contrast.excess
    if excess is None:
        return "more error"
    if excess.value >= 2:
        return f"{rounded(1 + excess.value, 2)} times as much error"
    ends = (
        ""
        if excess.low is None or excess.high is None
        else (f" (95% interval {percent(excess.low)} to {percent(excess.high)})")
    )
    return f"{percent(abs(excess.value))} {'less' if excess.value < 0 else 'more'} error{ends}"


def _readable(case: Case) -> Iterator[str]:
    readable, price = case.training.readable, case.evaluation.readability
    if readable is None or len(case.training.best) == 1:
        return
    best = case.trials[case.evaluation.reference]
    if readable == case.training.winner:
        cost = f"Readability costs {_excess(price)} than {best.name}." if price else ""
        is_equal = case.cv(readable) == case.cv(case.evaluation.reference)
        yield f"The winner is readable. {'' if is_equal else cost}".strip()
    elif price:
        yield (
            f"The best readable model is {case.trials[readable].name}, at "
            f"{case.score(case.cv(readable))}: {_excess(price)} than {best.name}."
        )


def _yardsticks(case: Case) -> Iterator[str]:
    leading = [n for n in case.evaluation.ranking if case.trials[n].standing == "yardstick"][:1]
    for index in leading:
        contrast = case.evaluation.contrasts.get(index)
        if contrast is None or not case.trials[index].needs_lead:
            continue
        if case.metric.sign * (case.cv(index) - case.cv(case.evaluation.reference)) <= 0:
            lesson = "it does no better than the best contender"
        elif contrast.outcome == "better":
            lesson = "its lead is real, and selection.allow_yardstick=true lets it win"
        else:
            lesson = "its lead could be chance"
        yield (
            f"The yardstick, {case.trials[index].model}, scores {case.score(case.cv(index))}: "
            f"{lesson}."
        )


def _decision(case: Case) -> Iterator[str]:
    rule, threshold, positive = (
        case.training.decision,
        case.training.threshold,
        case.schema.positive,
    )
    if threshold is not None and positive is not None:
        reason = _GOALS.get(rule.goal, "")
        if rule.costs:
            alarm, miss = (rounded(cost, 6) for cost in rule.costs)
            reason = f"which is cheapest if a false alarm costs {alarm} and a miss {miss}"
        yield (
            f"It predicts {case.label(positive)} from a probability of {rounded(threshold)} up, "
            f"{reason}."
        )
        if rule.costs and (cost := case.evaluation.test.get("cost")):
            share = case.held.support[positive]
            yield (
                f"Expect a cost of {with_interval(cost)} a row, against "
                f"{case.score(share * rule.costs[1])} for flagging none and "
                f"{case.score((1 - share) * rule.costs[0])} for flagging all."
            )
    elif positive is not None and case.held.prediction.probabilities is not None:
        yield f"It predicts {case.label(positive)} where that is the more probable class."
    elif rule.goal != "likeliest":
        yield (
            "Its labels may favour the rarer classes, as far as that helped its "
            f"{case.metric.title}."
        )


def _drivers(case: Case) -> Iterator[str]:
    names = [f"“{row['feature']}”" for row in case.training.importance if row["mean"] > row["std"]][
        :3
    ]
    if names and len(case.training.association) > 1 and case.beats_guessing is not False:
        yield f"The winner relies most on {', then '.join(names)}."


def _bounds(case: Case) -> Iterator[str]:
    wishes = case.winner.params.get("monotonic_cst")
    for sign, verb in ((1, "lower"), (-1, "raise")) if isinstance(wishes, dict) else ():
        if names := [f"“{name}”" for name, wish in (wishes or {}).items() if wish == sign]:
            yield f"It is constrained: more of {joined(names)} can never {verb} its prediction."
