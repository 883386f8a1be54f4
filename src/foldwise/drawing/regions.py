"""Smooth outlines around the classes predicted on a grid."""

import numpy as np
from contourpy import FillType, contour_generator
from matplotlib.path import Path

# The least margin by which a grid point lies inside the region of its own class.
SURE = 0.02


def outlines(xs: np.ndarray, ys: np.ndarray, surface: np.ndarray) -> dict[int, Path]:
    """Map each predicted class to its region.

    Edges run between grid points where a blurred vote changes sides, which removes the staircase.
    No grid point changes class, so the smallest island is still shown.
    """
    xs, ys, surface = _widen(xs), _widen(ys), np.pad(surface.astype(np.intp), 1, "edge")
    labels = np.flatnonzero(np.bincount(surface.ravel()))
    members = surface == labels[:, None, None]
    votes = _blur(members)
    first, second = np.zeros((2, *surface.shape), np.int16)
    for vote in votes:
        second = np.maximum(second, np.minimum(first, vote))
        first = np.maximum(first, vote)
    regions = {}
    for label, member, vote in zip(labels, members, votes, strict=True):
        lead = (vote - np.where(vote == first, second, first)) / 4096
        lead = np.where(member, np.maximum(lead, SURE), np.minimum(lead, -SURE))
        contours = contour_generator(xs, ys, lead, fill_type=FillType.ChunkCombinedCode)
        vertices, codes = contours.filled(0, 2)[:2]
        regions[int(label)] = Path(np.asarray(vertices[0]), codes[0])
    return regions


def _widen(grid: np.ndarray) -> np.ndarray:
    """Add a point far beyond each end, so that outlines close out of sight."""
    reach = np.ptp(grid) or 1.0
    return np.concatenate([[grid[0] - reach], grid, [grid[-1] + reach]])


def _blur(members: np.ndarray) -> np.ndarray:
    """Binomial weights over 7 × 7 points, which sum to 4096."""
    votes = np.pad(members.astype(np.int16), ((0, 0), (3, 3), (3, 3)), "edge")
    for _ in range(6):
        votes = votes[:, 1:] + votes[:, :-1]
        votes = votes[:, :, 1:] + votes[:, :, :-1]
    return votes
