"""Put a fitted tree into the user's words: nodes, rules and the path of a row."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from foldwise.core.errors import FoldwiseError
from foldwise.core.naming import Naming

from .encoding import Categories
from .layout import NONE, Tree
from .routing import UNSEEN, heavier, level_ties


class Visit(NamedTuple):
    """A node as users see it. ``at`` is its place in the stored tree: NONE for an empty branch."""

    id: int
    parent_id: int | None
    depth: int
    at: int
    parent: int
    code: int


def empty_branches(nodes: np.ndarray, categories: Categories, blends: bool) -> np.ndarray:
    """Count each node's branches that no training row took."""
    levels = np.array([len(levels or ()) for levels in categories])
    by_value = np.isnan(nodes["threshold"]) & blends
    return np.where(by_value, levels[nodes["feature"]] - nodes["children"], 0)


class TreeWording:
    """``blends`` marks ID3 and C4.5: a branch for each category, and all for a missing cell."""

    def __init__(
        self, fitted: object, tree: Tree, categories: Categories, blends: bool, naming: Naming
    ) -> None:
        self.nodes, self.values, self.subsets = tree["nodes"], tree["values"], tree["subsets"]
        self.categories, self.blends = categories, blends
        self.features = naming.feature_names(fitted)
        self.classes = naming.class_names(fitted) if hasattr(fitted, "classes_") else []
        self.offset, self.unit = naming.offset, naming.unit
        self.center = np.zeros(len(categories)) if naming.center is None else naming.center
        self.scale = np.ones(len(categories)) if naming.scale is None else naming.scale

    def describe(self, max_depth: int | None) -> list[dict[str, Any]]:
        return [self._plain(visit, max_depth) for visit in self._walk(max_depth)]

    def rules(self) -> list[str]:
        rules = []
        above: list[dict[object, str]] = []  # the conditions at each depth of the current path
        for visit in self._walk(None):
            del above[visit.depth :]
            above.append(self._narrow(above[-1], visit.parent, visit.code) if above else {})
            if visit.at == NONE:
                outcome = f"{self._prediction(self.values[visit.parent])} (no training rows)"
                rules.append(_sentence(above[-1], outcome))
            elif self.nodes[visit.at]["feature"] == NONE:
                rules.append(_sentence(above[-1], self._outcome(visit.at)))
        return rules

    def explain(self, columns: np.ndarray, answers: np.ndarray, ends: np.ndarray) -> list[str]:
        paths = {end: self._conditions(end) for end in set(ends.tolist())}
        lines = []
        for cells, answer, end in zip(columns.T, answers, ends.tolist(), strict=True):
            conditions, guessed, outcome = paths[end]
            feature = self.nodes[end]["feature"]
            if feature != NONE:
                stop, reason = self._why_stopped(feature, cells[feature])
                conditions = {**conditions, "stop": f"{self.features[feature]} {stop}"}
                outcome = f"{self._prediction(answer)} ({answer.max():.0%} {reason})"
            notes = (
                f"; {self.features[f]} is missing, so the larger branch was taken"
                for f in guessed
                if np.isnan(cells[f])
            )
            lines.append(_sentence(conditions, outcome) + "".join(notes))
        return lines

    def path_to_id(self, wanted: int) -> list[int]:
        """Return the stored nodes from the root to the one that ``describe`` gives this id."""
        if wanted not in range(self._sizes[0]):
            raise FoldwiseError(f"There is no node {wanted}. Choose 0 to {self._sizes[0] - 1}.")
        visit = Visit(0, None, 0, 0, NONE, 0)
        while visit.id != wanted:
            visit = [child for child in self._children(visit) if child.id <= wanted][-1]
        if visit.at == NONE:
            raise FoldwiseError(f"Node {wanted} is an empty branch. Choose one that has rows.")
        return self._path(visit.at)

    @cached_property
    def _parents(self) -> list[int]:
        # Breadth-first order lists the children in the order of their parents.
        return [NONE, *np.repeat(np.arange(len(self.nodes)), self.nodes["children"]).tolist()]

    @cached_property
    def _sizes(self) -> list[int]:
        sizes = (1 + empty_branches(self.nodes, self.categories, self.blends)).tolist()
        for at in range(len(sizes) - 1, 0, -1):
            sizes[self._parents[at]] += sizes[at]
        return sizes

    def _path(self, at: int) -> list[int]:
        path = [at]
        while path[-1]:
            path.append(self._parents[path[-1]])
        return path[::-1]

    def _walk(self, max_depth: int | None) -> Iterator[Visit]:
        waiting = [Visit(0, None, 0, 0, NONE, 0)]
        while waiting:
            visit = waiting.pop()
            yield visit
            if max_depth is None or visit.depth < max_depth:
                waiting.extend(reversed(list(self._children(visit))))

    def _children(self, visit: Visit) -> Iterator[Visit]:
        node = self.nodes[visit.at]
        if visit.at == NONE or node["feature"] == NONE:
            return
        children = range(node["child"], node["child"] + node["children"])
        stored = {int(self.nodes[child]["code"]): child for child in children}
        levels, next_id = self.categories[node["feature"]], visit.id + 1
        for code in range(len(levels) if levels and self.blends else 2):
            at = stored.get(code, NONE)
            yield Visit(next_id, visit.id, visit.depth + 1, at, visit.at, code)
            next_id += 1 if at == NONE else self._sizes[at]

    def _plain(self, visit: Visit, max_depth: int | None) -> dict[str, Any]:
        empty = visit.at == NONE
        feature = NONE if empty else self.nodes[visit.at]["feature"]
        value = self.values[visit.parent if empty else visit.at]
        return {
            "id": visit.id,
            "parent": visit.parent_id,
            "depth": visit.depth,
            "branch": self._branch(visit.parent, visit.code) if visit.depth else "",
            "feature": None if feature == NONE else self.features[feature],
            "rows": 0.0 if empty else float(self.nodes[visit.at]["weight"]),
            "prediction": self._prediction(value),
            "label": int(level_ties(value).argmax()) if self.classes else None,
            "counts": (value * (not empty)).tolist() if self.classes else None,
            "cut": bool(feature != NONE and visit.depth == max_depth),
        }

    def _branch(self, at: int, code: int) -> str:
        node = self.nodes[at]
        levels = self.categories[node["feature"]]
        if levels and self.blends:
            return str(levels[code])
        takes_missing = node["missing"] == code
        if node["threshold"] == np.inf:
            return "is missing" if takes_missing else "is not missing"
        if not levels:
            return f"{'≤>'[code]} {self._threshold(node)}{' or missing' * int(takes_missing)}"
        # Every category that is not listed for the lighter branch goes to the heavier.
        lighter = 1 - heavier(self.nodes, at)
        subset = self.subsets[node["subset_start"] : node["subset_stop"]]
        listed = ", ".join(str(levels[item // 2]) for item in subset if item % 2 == lighter)
        if not listed:
            return "is missing" if takes_missing else "is not missing"
        test = "in" if code == lighter else "not in"
        return f"{test} {{{listed}}}{' or missing' * int(takes_missing)}"

    def _threshold(self, node: np.void) -> str:
        """Print six digits, or as many as it takes to part the training rows in the same way."""
        scale = self.scale[node["feature"]]
        exact = node["threshold"] * scale + self.center[node["feature"]]
        texts = (_number(exact, digits) for digits in range(6, 18))
        leeway = node["margin"] * scale / 2
        return next((text for text in texts if abs(float(text) - exact) <= leeway), str(exact))

    def _narrow(self, conditions: dict[object, str], at: int, code: int) -> dict[object, str]:
        """Add a branch's condition. A bound on a number replaces the looser one before it."""
        node = self.nodes[at]
        feature = int(node["feature"])
        equals = "= " if self.blends and self.categories[feature] else ""
        key = (feature, code) if np.isfinite(node["threshold"]) else at
        return {**conditions, key: f"{self.features[feature]} {equals}{self._branch(at, code)}"}

    def _conditions(self, end: int) -> tuple[dict[object, str], list[int], str]:
        """Return a path's conditions, its features with no rule for missing cells, and its end."""
        conditions: dict[object, str] = {}
        guessed = set()
        for at in self._path(end)[1:]:
            parent = self._parents[at]
            conditions = self._narrow(conditions, parent, int(self.nodes[at]["code"]))
            if not self.blends and self.nodes[parent]["missing"] == NONE:
                guessed.add(int(self.nodes[parent]["feature"]))
        return conditions, sorted(guessed), self._outcome(end)

    def _why_stopped(self, feature: int, cell: float) -> tuple[str, str]:
        if np.isnan(cell) or cell == UNSEEN:
            stop = "is missing" if np.isnan(cell) else "has a value not seen in training"
            return stop, "over all its branches"
        level = (self.categories[feature] or [])[int(cell)]
        return f"= {level}", "before this branch, which had no training rows"

    def _prediction(self, value: np.ndarray) -> str:
        if self.classes:
            return self.classes[level_ties(value).argmax()]
        return _number(value[0] * self.unit + self.offset, 6)

    def _outcome(self, at: int) -> str:
        value, weight = self.values[at], self.nodes[at]["weight"]
        rows = f"{_number(weight, 4)} row{'' if weight == 1 else 's'}"
        support = f"{_number(value.max(), 4)} of {rows}" if self.classes else rows
        return f"{self._prediction(value)} ({support})"


def _number(value: float, digits: int) -> str:
    return f"{value:.0f}" if 10**digits <= abs(value) + 0.5 < 1e16 else f"{value:.{digits}g}"


def _sentence(conditions: dict[object, str], outcome: str) -> str:
    return (
        f"if {' and '.join(conditions.values())} then {outcome}"
        if conditions
        else f"always {outcome}"
    )
