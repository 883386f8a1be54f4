"""The search on one set of folds: race, validate, widen the grids, blend, and choose."""

import time
from collections.abc import Iterable, Sequence
from functools import cached_property

from foldwise.core.errors import FoldwiseError
from foldwise.core.formatting import joined
from foldwise.core.prediction import Prediction
from foldwise.core.records import Trial
from foldwise.core.splits import Split
from foldwise.metrics.noise import Noise
from foldwise.search import select
from foldwise.search.blend import choose_blend
from foldwise.search.candidates import with_value
from foldwise.search.edges import edges
from foldwise.search.options import BLEND
from foldwise.search.problem import Problem
from foldwise.search.race import race
from foldwise.search.validate import CrossValidation, Runner
from foldwise.workflow.steps import Blend, Workflow

MAX_KEPT_BYTES = 100_000_000
MAX_WIDENINGS = 3
# A family with this much more error than the best will not catch up by a wider grid.
OUT_OF_REACH = 0.15
BLEND_COMPLEXITY = 100


class Selection:
    """Runs when made. ``predictions`` holds the out-of-fold predictions of the finalists."""

    def __init__(
        self, problem: Problem, folds: Sequence[Split], repeats: int, runner: Runner
    ) -> None:
        self.problem, self.metric = problem, problem.metric
        self.validation = CrossValidation(problem, folds, repeats, runner)
        self.rows = self.validation.rows
        self.predictions: dict[int, Prediction] = {}
        self.members: dict[int, float] = {}
        self._blended: Prediction | None = None
        self.trials = [candidate.trial for candidate in problem.candidates]
        for batch in self._batches(runner.deadline is not None):
            dropped = race(self.validation, batch)
            for index, trial in dropped.items():
                self.trials[index] = trial
            self._validate([index for index in batch if index not in dropped])
            # However short the time, one real model is finished.
            if any(self.trials[index].standing == "contender" for index in self.predictions):
                self.validation.deadline = runner.deadline
        for _ in range(MAX_WIDENINGS):
            if runner.deadline is None or time.monotonic() < runner.deadline:
                self._validate(self._widen())
        if problem.blend:
            self._blend()
        self.predictions = dict(sorted(self.predictions.items()))

    @cached_property
    def _selector(self) -> select.Selector:
        noise = Noise.of(self.rows.held, self.rows.dataset.schema)
        return select.Selector(self.trials, self.predictions, self.metric, self.problem.rule, noise)

    @property
    def has_winner(self) -> bool:
        return bool(self._selector.pool)

    @cached_property
    def winner(self) -> int:
        if self.has_winner:
            return self._selector.choose()
        if self.predictions:
            raise FoldwiseError(
                "selection.rule=readable found no readable candidate. Add a linear or additive "
                "model or a small tree, or mark a family with readable: true in conf/model."
            )
        reasons = {trial.note: trial.name for trial in reversed(self.trials)}
        listed = "\n".join(f"  {name}: {note}" for note, name in list(reasons.items())[-10:])
        raise FoldwiseError(f"Every candidate failed.\n{listed}")

    def is_blend(self, index: int) -> bool:
        return index == len(self.validation.candidates)

    def finalised(self, index: int) -> Workflow | Blend:
        """A trial's workflow, with post-processing learned from its out-of-fold predictions."""
        if not self.is_blend(index):
            return self.finalised_single(index)
        assert self._blended
        members = [self.finalised_single(member) for member in self.members]
        blend = Blend(members, list(self.members.values()))
        return self.rows.finalised(blend, self._blended, self.problem.decision)

    def finalised_single(self, index: int) -> Workflow:
        workflow, raw = self.validation.candidates[index].workflow, self.validation.raw(index)
        return self.rows.finalised(workflow, raw, self.problem.decision_for(self.trials[index]))

    def _batches(self, in_a_hurry: bool) -> list[list[int]]:
        """All at once or, against a deadline, by family: the simplest, then the strongest."""
        due = [index for index, trial in enumerate(self.trials) if trial.status != "dropped"]
        if not in_a_hurry:
            return [due]
        families: dict[str, list[int]] = {}
        for index in sorted(due, key=lambda n: self.trials[n].complexity[0]):
            families.setdefault(self.trials[index].model, []).append(index)
        batches = list(families.values())
        first = 1 + sum(self.trials[batch[0]].standing == "baseline" for batch in batches)
        rest = sorted(batches[first:], key=lambda batch: not self.trials[batch[0]].needs_lead)
        return [*batches[:first], *rest]

    def _validate(self, indices: list[int]) -> None:
        pending = [index for index in indices if index not in self.validation.failures]
        for index in self.validation.run(pending, range(len(self.validation.folds))):
            self.trials[index], prediction = self.validation.score(index)
            self._keep(index, prediction)
        for index in indices:
            if self.trials[index].status == "not tried":
                self.trials[index] = self.validation.unscored(index)

    def _keep(self, index: int, prediction: Prediction) -> None:
        """Past the limit, let go of the worst that is not the best of its kind."""
        if self.trials[index].scored:
            self.predictions[index] = prediction
        if len(self.predictions) * prediction.nbytes > MAX_KEPT_BYTES:
            ranked = [n for n in select.rank(self.trials, self.metric) if n in self.predictions]
            leaders = self._leaders(ranked)
            spare = [n for n in ranked if n not in leaders and n not in self.members]
            if spare:
                del self.predictions[spare[-1]]

    def _leaders(self, ranked: Iterable[int]) -> list[int]:
        """The best of each family, and its best readable candidate."""
        leaders: dict[tuple[str, bool], int] = {}
        for index in ranked:
            leaders.setdefault((self.trials[index].model, self.trials[index].readable), index)
        return list(leaders.values())

    def _widen(self) -> list[int]:
        """Add the next value beyond each edge at which a family does best."""
        metric, candidates, count = self.metric, self.validation.candidates, len(self.trials)
        ranked = [n for n in select.rank(self.trials, metric) if self.trials[n].scored]
        errors = {
            n: metric.error(metric.sign * select.signed_score(self.trials[n], metric))
            for n in ranked
        }
        for index in self._leaders(ranked):
            trial, origin = self.trials[index], candidates[index].origin
            in_reach = trial.readable or errors[index] <= (1 + OUT_OF_REACH) * errors[ranked[0]]
            for edge in edges(trial, self.trials, metric) if in_reach and not trial.named else ():
                if edge.key in origin.family.extend and not origin.is_set(edge.key):
                    wider = with_value(candidates[index], edge.key, edge.beyond)
                    is_new = all(wider.trial.slug != other.slug for other in self.trials)
                    if is_new and not origin.objection(wider.settings):
                        candidates.append(wider)
                        self.trials.append(wider.trial)
        return list(range(count, len(self.trials)))

    def _blend(self) -> None:
        # One that runs far off between the training rows, unseen by any fold, takes a mean along.
        steady = {
            index: prediction
            for index, prediction in self.predictions.items()
            if not getattr(
                self.validation.candidates[index].workflow.estimator, "is_erratic", False
            )
        }
        found = choose_blend(self.trials, steady, self.rows, self.metric)
        is_named = self.problem.blend == "named"
        if found is None or (len(found[0]) < 2 and not is_named):
            return
        self.members, self._blended = found
        mix = " + ".join(f"{w:.2f} × {self.trials[n].name}" for n, w in self.members.items())
        families = list(dict.fromkeys(self.trials[n].model for n in self.members))
        trial = Trial(
            model=BLEND,
            params={"members": mix},
            varied={},
            standing="yardstick" if self.problem.blend == "yardstick" else "contender",
            named=False,
            needs_lead=not is_named,
            complexity=[BLEND_COMPLEXITY],
            status="ok",
            note=f"It blends {joined(families)}.",
        )
        posts = self.rows.postprocessors(Blend([], []), self._blended, self.problem.decision)
        prediction = self.rows.apply(posts, self._blended)
        self.trials.append(self.validation.with_scores(trial, prediction))
        self._keep(len(self.trials) - 1, prediction)
