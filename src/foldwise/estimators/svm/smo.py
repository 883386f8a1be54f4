"""Sequential minimal optimisation on a working set small enough for the processor's cache.

Each step moves weight from one coefficient to another. The pair is chosen by the second-order
rule of Fan, Chen and Lin (2005). Choosing runs in single precision; coefficients are double.
"""

import numpy as np

from foldwise.estimators.compiled import compiled

PLACE_BITS = 10
LARGEST_SET = 2**PLACE_BITS
LEAST_CURVATURE = 1e-12


@compiled()
def offsets(coef: float, low: float, high: float, epsilon: float) -> tuple[float, float]:
    """Return what to add to a residual for the gain of raising, and cost of lowering, its row."""
    up = -np.inf if coef >= high else -epsilon if coef >= 0 else epsilon
    down = np.inf if coef <= low else epsilon if coef <= 0 else -epsilon
    return up, down


@compiled(error_model="numpy")
def improve(
    kernel: np.ndarray,
    residuals: np.ndarray,
    coefs: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    epsilon: float,
    tolerance: float,
    max_steps: int,
) -> int:
    """Improve ``coefs`` in place until no pair gains more than the tolerance. Count the steps."""
    size = len(coefs)
    up, down = np.empty(size, np.float32), np.empty(size, np.float32)
    diagonal = np.empty(size, np.float32)
    for row in range(size):
        up[row], down[row] = offsets(coefs[row], low[row], high[row], epsilon)
        diagonal[row] = kernel[row, row]
    i, j, step, top = np.int64(0), np.int64(0), 0.0, np.float32(0)
    for steps in range(max_steps):
        i = _move_and_pick(residuals, kernel, i, j, np.float32(step), up, top)
        top = residuals[i] + up[i]
        j, gap = _pick_partner(residuals, kernel, i, diagonal, down, top)
        if gap < tolerance:
            return steps
        slope = top - (residuals[j] + down[j])
        if not slope > 0:  # every score underflowed, so j is no partner at all
            return steps
        curvature = np.float64(diagonal[i]) + diagonal[j] - 2.0 * kernel[i, j]
        # The absolute value in the objective has a corner at zero, so a step stops there.
        ceiling = 0.0 if coefs[i] < 0 else high[i]
        floor = 0.0 if coefs[j] > 0 else low[j]
        room_i, room_j = ceiling - coefs[i], coefs[j] - floor
        step = min(slope / max(curvature, LEAST_CURVATURE), room_i, room_j)
        coefs[i] = ceiling if step >= room_i * (1 - 1e-12) else coefs[i] + step
        coefs[j] = floor if step >= room_j * (1 - 1e-12) else coefs[j] - step
        up[i], down[i] = offsets(coefs[i], low[i], high[i], epsilon)
        up[j], down[j] = offsets(coefs[j], low[j], high[j], epsilon)
    return max_steps


@compiled()
def _key(value: np.float32, place: int) -> np.int32:
    """Pack a value and its place into an integer that sorts as the value does.

    A maximum over such keys compiles to vector instructions, which an argmax does not.
    """
    bits = np.float32(value).view(np.int32)
    ordered = bits ^ ((bits >> 31) & 0x7FFFFFFF)
    return np.int32((ordered & -LARGEST_SET) | place)


@compiled()
def _move_and_pick(
    residuals: np.ndarray,
    kernel: np.ndarray,
    i: int,
    j: int,
    step: np.float32,
    up: np.ndarray,
    level: np.float32,
) -> int:
    """Apply the last step, and find the row most worth raising. Keys are finest near ``level``."""
    best = np.int32(-(2**31))
    for row in range(len(residuals)):
        residual = residuals[row] - step * (kernel[i, row] - kernel[j, row])
        residuals[row] = residual
        best = max(best, _key(residual + up[row] - level, row))
    return best & (LARGEST_SET - 1)


@compiled(error_model="numpy")
def _pick_partner(
    residuals: np.ndarray,
    kernel: np.ndarray,
    i: int,
    diagonal: np.ndarray,
    down: np.ndarray,
    top: np.float32,
) -> tuple[int, np.float32]:
    """Return the row whose lowering gains most beside row i, and the steepest slope on offer."""
    best, steepest = np.int32(0), np.int32(0)
    zero, least, own = np.float32(0), np.float32(LEAST_CURVATURE), diagonal[i]
    for row in range(len(residuals)):
        # Summed as ``top`` was, so that row i's slope against itself is exactly zero. Any
        # rounding left there, over a curvature of zero, would make it its own best partner.
        slope = top - (residuals[row] + down[row])
        slope = slope if slope > zero else zero
        curvature = (own - kernel[i, row]) + (diagonal[row] - kernel[i, row])
        curvature = curvature if curvature > least else least
        best = max(best, _key(slope * slope / curvature, row))
        steepest = max(steepest, np.float32(slope).view(np.int32))
    return best & (LARGEST_SET - 1), np.int32(steepest).view(np.float32)
