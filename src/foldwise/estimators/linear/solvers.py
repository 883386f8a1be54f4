"""Three ways down a penalised cost: Newton's method, gradient descent, and SciPy's optimisers."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize

from foldwise.estimators.linear.cost import Cost, Penalty, Point
from foldwise.estimators.linear.steps import QuadraticModel

MAX_NEWTON_UNKNOWNS = 2_000
_NEWTON_STEPS, _GRADIENT_STEPS = 200, 10_000
_HALVINGS = 60
_MANY_ROWS = 10_000
_FINER = 0.01  # of tol: where a further step costs little, or only the gradient shows the error
_CHEAP_HESSIAN = 300_000  # rows × unknowns², below which a fresh one beats a further step


class Descent(NamedTuple):
    """``position`` is the answer. ``last`` is at or just before it: the next penalty's start."""

    position: np.ndarray
    last: Point
    curve: list[float]
    converged: bool
    model: QuadraticModel | None = None


def _improves(cost: Cost, new: float, old: float, promised: float) -> bool:
    rounding = 1e-14 * (abs(old) + cost.likelihood.scale)
    return new <= old - 1e-4 * promised + rounding


def quickest(
    cost: Cost,
    penalty: Penalty,
    point: Point,
    model: QuadraticModel | None,
    tol: float,
    limit: int | None,
) -> Descent:
    """Use Newton's method wherever its Hessian is affordable."""
    size = len(point.position)
    if penalty.l1.any() and size > np.clip(cost.blocks.n_rows, 100, MAX_NEWTON_UNKNOWNS):
        return _on_working_sets(cost, penalty, point, tol, limit)
    return _on_all(cost, penalty, point, model, tol, limit)


def _on_all(
    cost: Cost,
    penalty: Penalty,
    point: Point,
    model: QuadraticModel | None,
    tol: float,
    limit: int | None,
) -> Descent:
    if len(point.position) > MAX_NEWTON_UNKNOWNS:
        return with_scipy("L-BFGS-B", cost, penalty, point, tol, limit)
    return newton(cost, penalty, point, model, tol, limit or _NEWTON_STEPS)


def _on_working_sets(
    cost: Cost, penalty: Penalty, point: Point, tol: float, limit: int | None
) -> Descent:
    """Under L1 most coefficients stay zero: fit the others, and admit any that want to move."""
    chosen = (point.position != 0) | (penalty.l1 == 0)
    curve = [penalty.total(point)]
    converged = None
    while converged is not False:
        urge = np.abs(penalty.steepest(point)) * ~chosen
        best = np.argsort(-urge, kind="stable")[: 20 + chosen.sum() // 2]
        entering = best[urge[best] > 0]
        if converged and not len(entering):
            break
        chosen[entering] = True
        start = Point(point.position[chosen], point.cost, point.gradient[chosen])
        part = Penalty(penalty.l1[chosen], penalty.l2[chosen])
        descent = _on_all(cost.restricted(chosen), part, start, None, tol, limit)
        position = np.zeros(len(chosen))
        position[chosen] = descent.position
        point, converged = cost.at(position), descent.converged
        curve += descent.curve[1:]
    return Descent(point.position, point, curve, converged)


def newton(
    cost: Cost, penalty: Penalty, point: Point, model: QuadraticModel | None, tol: float, limit: int
) -> Descent:
    """Proximal Newton. A Hessian is kept, with BFGS corrections, for as long as it serves well."""
    size, scale = len(point.position), cost.likelihood.scale
    # Without a penalty, curvature can vanish in some direction, which a stale Hessian would hide.
    reuse = cost.blocks.n_rows * size**2 > _CHEAP_HESSIAN and bool(np.any(penalty))
    tol *= 1 if reuse and cost.blocks.n_rows >= _MANY_ROWS else _FINER
    too_slow = 0.02 if size < 64 else 0.25
    curve, previous = [penalty.total(point)], np.inf
    model = model and model.under(penalty, scale)
    while True:
        stale = model is not None
        model = model or QuadraticModel(cost.hessian(point.position), penalty, scale)
        step, decrement = model.step(point)
        # The last step is taken unchecked, so what counts is the error expected to remain.
        shrinkage = np.clip(decrement / previous, 1e-4, 1) if len(curve) > 1 else 1
        if decrement * shrinkage <= tol**2 * scale:
            kept = model if reuse else None
            return Descent(point.position + step, point, curve, True, kept)
        if len(curve) > limit:
            return Descent(point.position, point, curve, False)
        trial = None
        if not stale or decrement < too_slow * previous:
            trial = _backtrack(cost, penalty, point, step, decrement, 1 if stale else _HALVINGS)
        if trial is not None:
            model = model if reuse and model.learn(point, trial) else None
            point, previous = trial, decrement
            curve.append(penalty.total(point))
        elif stale:
            model = None
        else:
            return Descent(point.position, point, curve, False)


def _backtrack(
    cost: Cost, penalty: Penalty, point: Point, step: np.ndarray, decrement: float, tries: int
) -> Point | None:
    before = penalty.total(point)
    for halvings in range(tries):
        trial = cost.at(point.position + step / 2**halvings)
        if _improves(cost, penalty.total(trial), before, decrement / 2**halvings):
            return trial
    return None


def _stretch(cost: Cost, penalty: Penalty) -> np.ndarray:
    """Return units for the coordinates in which the curvature along each is about 1."""
    return 1 / np.sqrt(cost.likelihood.scale + penalty.l2)


def _is_flat(cost: Cost, penalty: Penalty, point: Point, tol: float) -> bool:
    steepest = np.abs(penalty.steepest(point) * _stretch(cost, penalty)).max(initial=0)
    return bool(steepest <= tol * np.sqrt(cost.likelihood.scale))


def gradient_descent(
    cost: Cost, penalty: Penalty, point: Point, tol: float, limit: int | None
) -> Descent:
    """Proximal gradient steps of Barzilai-Borwein length, halved until the cost falls."""
    metric, rate = _stretch(cost, penalty) ** 2, 1.0
    limit = limit or _GRADIENT_STEPS
    curve = [penalty.total(point)]
    while not (flat := _is_flat(cost, penalty, point, tol * _FINER)) and len(curve) <= limit:
        slope = penalty.smooth_gradient(point)
        for _ in range(_HALVINGS):
            free, shrink = point.position - rate * metric * slope, rate * metric * penalty.l1
            trial = cost.at(free - np.clip(free, -shrink, shrink))
            move = trial.position - point.position
            if _improves(cost, penalty.total(trial), curve[-1], move @ (move / metric) / rate):
                break
            rate /= 2
        else:
            break
        change = (penalty.smooth_gradient(trial) - slope) * (move != 0)
        if move @ change > 0:
            rate = float(move @ change / (change @ (metric * change)))
        point = trial
        curve.append(penalty.total(point))
    return Descent(point.position, point, curve, flat)


def with_scipy(
    method: str, cost: Cost, penalty: Penalty, point: Point, tol: float, limit: int | None
) -> Descent:
    """Run TNC or L-BFGS-B. A coordinate under L1 is the difference of two non-negative ones."""
    stretch, split = _stretch(cost, penalty), np.flatnonzero(penalty.l1)
    size, scale = len(stretch), cost.likelihood.scale
    stretch = stretch * np.sqrt(scale)
    l1 = np.append(penalty.l1 * stretch, (penalty.l1 * stretch)[split])
    curve = [penalty.total(point)]

    def visit(variables: np.ndarray) -> Point:
        nonlocal point
        position = variables[:size].copy()
        position[split] -= variables[size:]
        position *= stretch
        if not np.array_equal(position, point.position):
            point = cost.at(position)
        return point

    def objective(variables: np.ndarray) -> tuple[float, np.ndarray]:
        here = visit(variables)
        slope = penalty.smooth_gradient(here) * stretch
        value = here.cost + penalty.l2 @ here.position**2 / 2 + l1 @ variables
        return value / scale, (np.append(slope, -slope[split]) + l1) / scale

    start, lower = point.position / stretch, np.where(l1 > 0, 0, -np.inf)
    limit = limit or _GRADIENT_STEPS
    budget = {"maxfun": limit, "xtol": 0} if method == "TNC" else {"maxiter": limit}
    result = minimize(
        objective,
        np.maximum(np.append(start, -start[split]), lower),
        method=method,
        jac=True,
        bounds=Bounds(lower, np.inf) if len(split) else None,
        callback=lambda variables: curve.append(penalty.total(visit(variables))),
        options={"ftol": 0, "gtol": tol * _FINER, **budget},
    )
    last = visit(result.x)
    # Both methods compare costs, so they stall once the gradient nears the root of rounding error.
    return Descent(last.position, last, curve, _is_flat(cost, penalty, last, max(tol, 1e-6)))
