"""What the additive estimators share: checking input, fitting together, scoring and describing."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.utils import Tags
from sklearn.utils.validation import (
    assert_all_finite,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from foldwise.core.describing import Description
from foldwise.core.errors import FoldwiseError
from foldwise.core.naming import Naming
from foldwise.core.private_sklearn import Interval
from foldwise.estimators.siblings import (
    SiblingEstimator,
    check_variants,
    copy_inputs,
    link_siblings,
)
from foldwise.estimators.stored_arrays import check_common_state, require
from foldwise.estimators.trees.encoding import Categories, as_table, encode, find_categories
from foldwise.estimators.weights import row_weights

from .describe import Wording
from .losses import Loss
from .monotone import read_directions
from .scoring import Scorer
from .tables import TermTable, tabulate
from .training import Backfitting

FEW_ROWS = 32  # up to here, reading a frame by cell is quicker than by column


class Response(NamedTuple):
    """The loss of a target brought to a standard scale: a score is ``shift + unit * fitted``."""

    loss: Loss
    shift: float = 0.0
    unit: float = 1.0


class AdditiveModel(SiblingEstimator, ABC):
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "pairs": [Interval(Integral, 0, 1000, closed="both")],
        "monotonic_cst": [Mapping, list, None],
    }
    _scorer: Scorer | None = None
    pairs: int
    monotonic_cst: Mapping[Any, Any] | None
    categories_: Categories
    knots_: list[np.ndarray]
    shares_: list[np.ndarray]
    terms_: list[TermTable]
    intercept_: Any

    @abstractmethod
    def _target(self, y: np.ndarray, weights: np.ndarray, exposure: Any) -> Response: ...

    @abstractmethod
    def _scale(self, naming: Naming) -> tuple[str, float]:
        """What scores measure, and the factor that brings them to the user's units."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "terms_")

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in super().__getstate__().items() if name != "_scorer"}
        if isinstance(self.monotonic_cst, Mapping):
            state["monotonic_cst"] = dict(self.monotonic_cst)
        return state

    def shared_parameters(self) -> Collection[str]:
        """Name the parameters in which variants that are fitted together may differ."""
        return ("pairs",)

    @classmethod
    def _fit_variants(
        cls, variants: Sequence[Self], X: Any, y: Any, sample_weight: Any, exposure: Any, split: Any
    ) -> None:
        first = check_variants(variants)
        training, target = first._start_training(X, y, sample_weight, exposure, split)
        first.knots_ = [column.knots for column in training.columns]
        first.shares_ = [column.shares for column in training.columns]
        copy_inputs(variants, "categories_", "classes_", "knots_", "shares_")
        link_siblings(variants)
        results: dict[int, dict[str, Any]] = {}
        for variant in variants:
            budget = training.useful_pairs(int(variant.pairs))
            if budget not in results:
                results[budget] = first._conclude(training, budget, target)
            variant.__dict__.update(results[budget])
            variant.check_state()

    def _start_training(
        self, X: Any, y: Any, sample_weight: Any, exposure: Any, split: Any
    ) -> tuple[Backfitting, Response]:
        if y is None:
            raise FoldwiseError("This model requires y to be passed, but the target y is None.")
        self.__dict__.pop("terms_", None)  # a failed fit must not leave old terms on new columns
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        table = as_table(X)
        validate_data(self, X if hasattr(X, "shape") else table, skip_check_array=True)
        check_consistent_length(table, y)
        self.categories_ = find_categories(table)
        names = list(table.columns if isinstance(table, pd.DataFrame) else range(table.shape[1]))
        directions = read_directions(self.monotonic_cst, names, self.categories_)
        weights = row_weights(sample_weight, y)
        target = self._target(y, weights, exposure)
        if target.loss.outputs > 1 and any(directions):
            raise FoldwiseError(
                f"monotonic_cst needs two classes, one to rise towards, but there are "
                f"{target.loss.outputs}. Leave monotonic_cst out, or merge the classes into two."
            )
        cells, counted = encode(table, self.categories_), weights > 0
        if not counted.all():
            cells = cells.compress(counted, axis=1)
        if split is not None:
            train, held = _read_split(split, len(y))
            split = train[counted], held[counted]
        levels = [None if levels is None else len(levels) for levels in self.categories_]
        loss = target.loss.take(counted)
        return Backfitting(cells, levels, directions, loss, weights[counted], split), target

    def _conclude(self, training: Backfitting, pairs: int, target: Response) -> dict[str, Any]:
        fit, converged = training.finish(pairs)
        intercept, terms = tabulate(fit, target.unit)
        intercept += target.shift
        names = Naming().feature_names(self)
        note = "The terms were still moving when the fit ended: some columns nearly repeat others."
        return {
            "intercept_": intercept if len(intercept) > 1 else float(intercept[0]),
            "terms_": terms,
            "term_names_": [" & ".join(names[c] for c in term["columns"]) for term in terms],
            "converged_": converged,
            "convergence_note_": "" if converged else note,
        }

    def check_state(self) -> None:
        """Raise ValueError if restored arrays could send a prediction outside their bounds."""
        check_common_state(self)
        classes = len(self.classes_) if is_classifier(self) else 2
        shape = (classes,) if classes > 2 else ()
        try:
            require(classes > 1 and np.shape(self.intercept_) == shape, "intercept_")
            require(np.isfinite(self.intercept_), "intercept_")
            require(len(self.knots_) == self.n_features_in_, "knots_")
            self._scorer = Scorer(
                self.knots_, self.categories_, self.terms_, np.size(self.intercept_)
            )
        except (AttributeError, IndexError, KeyError, TypeError) as error:
            raise ValueError(f"The stored terms are damaged: {error!r}.") from error

    def term_scores(self, X: Any) -> np.ndarray:
        """Return what each term adds to each row's score, in the order of ``term_names_``.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        array of shape (n_samples, n_terms), or (n_samples, n_terms, n_classes) beyond two classes
            With ``intercept_``, a row's terms sum to its score.
        """
        scores = self._tables().by_term(self._cells(X))
        return scores if scores.shape[2] > 1 else scores[:, :, 0]

    def summarize(self, X: Any, y: np.ndarray, naming: Naming, detailed: bool) -> Description:
        """Count the terms and, if ``detailed``, give what a figure of each needs.

        Parameters
        ----------
        X, y : array-like
            The training rows. They are not read: the model keeps what it needs of them.
        naming : Naming
            The user's names and units.
        detailed : bool
            Whether to give ``terms``: the 24 most important, as plain JSON.
        """
        check_is_fitted(self)
        pairs = sum(len(term["columns"]) == 2 for term in self.terms_)
        summary = Description(facts={"terms": len(self.terms_), "pairs": pairs})
        if detailed:
            scale, unit = self._scale(naming)
            summary["terms"] = Wording(self, naming, unit).terms(scale)
        return summary

    def _tables(self) -> Scorer:
        if self._scorer is None or not self.__sklearn_is_fitted__():
            check_is_fitted(self)
            self.check_state()
        assert self._scorer is not None
        return self._scorer

    def _cells(self, X: Any) -> np.ndarray:
        """Return a line of numbers or codes for each column."""
        return self._once_per_query(X, lambda: self._encode(X))

    def _encode(self, X: Any) -> np.ndarray:
        names = getattr(self, "feature_names_in_", None)
        # scikit-learn's checks take longer than scoring a row, so plainly valid input skips them.
        if isinstance(X, pd.DataFrame):
            is_valid = names is not None and len(X) > 0 and X.columns.tolist() == names.tolist()
            if is_valid and len(X) <= FEW_ROWS:
                cells = self._tables().encode_plain(X.to_numpy(dtype=object).tolist())
                if cells is not None:
                    return cells
        else:
            is_valid = (
                names is None
                and type(X) is np.ndarray
                and X.dtype == np.float64
                and X.shape[1:] == (self.n_features_in_,)
                and len(X) > 0
                and self.categories_.count(None) == len(self.categories_)
                and not np.isinf(X).any()
            )
        if not is_valid:
            given, X = X, as_table(X, self.categories_)
            given = given if hasattr(given, "shape") else X
            validate_data(self, given, reset=False, skip_check_array=True)
        return encode(X, self.categories_)

    def _scores(self, X: Any) -> np.ndarray:
        """Return a line of scores for each row."""
        scores = self._tables().totals(self._cells(X))
        scores += self.intercept_
        return scores


def _read_split(split: Any, rows: int) -> np.ndarray:
    """Turn the positions of the training and the held rows into a mask of each."""
    masks = np.zeros((2, rows), bool)
    try:
        for mask, positions in zip(masks, split, strict=True):
            mask[positions] = True
    except (IndexError, TypeError, ValueError) as error:
        raise FoldwiseError(
            f"Give validation_split as two arrays of positions among the {rows:,} rows: {error}."
        ) from error
    if masks.all(axis=0).any():
        raise FoldwiseError("validation_split has rows on both sides. Put each on one side only.")
    return masks
