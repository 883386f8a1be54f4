"""What the page's terms mean, for a reader who is no statistician."""

from foldwise.core.formatting import percent
from foldwise.metrics import metric_named
from foldwise.presentation.wording import EXPECTED, IN_FOLDS, OWN_ROWS
from foldwise.report.candidates import winner_metrics
from foldwise.store.result import Result
from foldwise.verdict.cutoffs import cost_metric

_SCORES = {
    "candidate": "a kind of model with its settings; a contender is one that may win",
    "feature, target": "a column that a model goes by, and the column that it predicts",
    "CV": "cross-validation: the rows are cut into folds, and each fold in turn is held out and "
    "predicted by a model fitted without it. A CV score is the mean over the folds",
    "SD": "standard deviation: how much a score typically varies, as from fold to fold",
    EXPECTED: "the score to count on. The best of many CV scores is partly luck, and this is not",
    "95% interval": "a range that holds the true value in 19 of 20 studies like this one",
    IN_FOLDS: "the score of the folds' models on rows that they were fitted to",
    OWN_ROWS: "the score of the final model on rows that it was fitted to",
    "overfitting": "learning the noise of the training rows; underfitting is missing their pattern",
}
_STANDINGS = {
    "undecided": "these rows cannot show it to be either worse or as good",
    "worse": "has more error than the best score, by more than chance explains",
    "p": "how often chance alone would make so large a difference; below 0.05 it is taken as real",
    "unstable": "errs many times as much on some folds as on the others",
    "dropped": "far behind after the first folds, or left out as too costly; its note says which",
    "readable": "a person can follow how it predicts: a linear or additive model, or a small tree",
    "extra error": "how much more error than the best score it has: the price of choosing it",
    "blend": "a weighted mean of several models' predictions",
    "baseline, dummy": "always gives the same answer, whatever the columns say",
    "yardstick": "shown for comparison, and not allowed to win",
}
_CLASSES = {
    "pooled": "counted on all held-out rows together, with no allowance for the luck of the "
    "choice, so it can differ from the CV score and from the expected one",
    "log-odds": "a probability on a scale that adds up: 0 is even, and +0.7 doubles the odds",
}
_TWO_CLASSES = {
    "cut-off": "the probability from which a row is flagged as the positive class",
    "false positive, false negative": "a row that is wrongly flagged, and one that is missed",
    "lift": "how many times as often a flagged row is positive as a row picked at random",
}
# Each is explained if a model's summary has this part.
_PARTS = {
    "coefficients": {
        "estimate": "what one more unit of a term adds to the model's score; the intercept is the "
        "score when all terms are 0, and the std. error is an estimate's typical error",
        "odds or rate ratio": "the factor by which one more unit multiplies the odds or the rate",
    },
    "gains": {
        "gain": "how much a split lowers the entropy, a measure of how mixed the classes are. The "
        "gain ratio divides it by the split information, the entropy of the branches' sizes. Gini "
        "is another measure of the mixing that is left",
    },
}
_FACTS = {
    "dispersion": "how many times as much the counts vary as a Poisson model allows",
    "theta": "the smaller it is, the more the counts may vary; a Poisson model's is infinite",
    "deviance": "a count model's misfit, summed over its own rows",
    "log_likelihood": "how probable a model finds its own rows, on a log scale; higher is better",
}


def glossary(result: Result) -> dict[str, str]:
    schema, summaries = result.schema, result.training.summaries.values()
    costs = result.training.decision.costs
    own = {"cost": cost_metric(costs)} if costs else {}
    metrics = [own.get(name) or metric_named(name) for name in winner_metrics(result)]
    margin = percent(result.metric.margin)
    terms = _SCORES | {"as good": f"shown to have at most {margin} more error than the best score"}
    terms |= _STANDINGS | {metric.title: metric.meaning for metric in metrics}
    terms |= (_CLASSES if schema.classes else {}) | (
        {} if schema.positive is None else _TWO_CLASSES
    )
    for part, meanings in _PARTS.items():
        terms |= meanings if any(getattr(summary, part) for summary in summaries) else {}
    for fact, meaning in _FACTS.items():
        if any(fact in summary.facts for summary in summaries):
            terms[fact.replace("_", " ")] = meaning
    if any(summary.support is not None for summary in summaries):
        terms["support vector"] = "a training row on which a support vector machine (SVM) rests"
    return terms
