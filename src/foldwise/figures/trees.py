"""Trees as pictures. A small one hangs from the top, and a large one grows to the right."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.patches import BoxStyle

from foldwise.core.formatting import number
from foldwise.core.records import Table
from foldwise.drawing import style
from foldwise.drawing.fonts import shorten, widest, width
from foldwise.drawing.label import Label
from foldwise.drawing.sheet import Sheet
from foldwise.figures.options import Drawn
from foldwise.figures.picture import Picture
from foldwise.presentation.wording import cv_score, setting
from foldwise.store.result import Result

MAX_IN_A_FAMILY, MAX_NODES, WIDEST_HANGING = 3, 50, 720
BOX, PAD, NAME, BRANCH = 30.0, 7.0, 150.0, 200.0


class Box(NamedTuple):
    """A node's words, and the position of its parent among the nodes."""

    name: str
    detail: str
    branch: str
    parent: int | None
    depth: int
    fill: Any

    @property
    def wide(self) -> float:
        return widest([self.name, self.detail]) + 2 * PAD


class TreeLayout(NamedTuple):
    """In points from the top left: each box's centre, and each edge's corners and label."""

    centres: np.ndarray
    edges: list[list[tuple[float, float]]]
    labels: list[tuple[float, float, str, str]]
    size: tuple[float, float]


def boxes_of(nodes: Table) -> list[Box]:
    """Of very many nodes, keep those with most rows. No child has more than its parent."""
    largest = sorted(range(len(nodes)), key=lambda position: -nodes[position]["rows"])[:MAX_NODES]
    nodes = [nodes[position] for position in sorted(largest)]
    positions = {node["id"]: position for position, node in enumerate(nodes)}
    return [_box(node, positions.get(node["parent"])) for node in nodes]


def _box(node: dict[str, Any], parent: int | None) -> Box:
    rows, label = node["rows"], node["label"]
    detail = f"{number(rows, 3)} {'row' if rows == 1 else 'rows'}"
    fill: Any = "white"
    name = node["feature"]
    if name is None or node["cut"]:
        name = setting(node["prediction"]) + (" …" if node["cut"] else "")
        fill = style.PALE if label is None else style.tint(label)
        counts = node["counts"]
        if label is not None and counts is not None and sum(counts) > 0:
            detail += f", {max(counts) / sum(counts):.0%}"
    branch = shorten(node["branch"] or "", BRANCH)
    return Box(shorten(name, NAME), detail, branch, parent, node["depth"], fill)


def _spread(boxes: list[Box], rooms: list[float]) -> tuple[np.ndarray, float]:
    """Give each subtree a lane as wide as it needs, and centre parents among their children."""
    children = defaultdict(list)
    for position, box in enumerate(boxes):
        children[box.parent].append(position)
    lanes, starts, middles = np.array(rooms), np.zeros(len(boxes)), np.zeros(len(boxes))
    for position in reversed(range(len(boxes))):
        lanes[position] = max(lanes[position], lanes[children[position]].sum())
    for position in range(len(boxes)):
        own = lanes[children[position]]
        slack = (lanes[position] - own.sum()) / 2
        starts[children[position]] = starts[position] + slack + np.cumsum(own) - own
    for position in reversed(range(len(boxes))):
        ends = middles[children[position][:1] + children[position][-1:]]
        low, half = starts[position], rooms[position] / 2
        middle = ends.mean() if len(ends) else low + half
        middles[position] = np.clip(middle, low + half, low + lanes[position] - half)
    return middles, float(lanes[0])


def _hanging(boxes: list[Box]) -> TreeLayout:
    xs, wide = _spread(boxes, [max(box.wide, width(box.branch)) + 12 for box in boxes])
    ys = np.array([BOX / 2 + 2 + box.depth * (BOX + 42) for box in boxes])
    edges, labels = [], []
    for box, x, y in zip(boxes, xs, ys, strict=True):
        if box.parent is not None:
            above, bar = (xs[box.parent], ys[box.parent]), y - BOX / 2 - 31
            edges.append([above, (above[0], bar), (x, bar), (x, bar + 8)])
            edges.append([(x, bar + 24), (x, y)])
            labels.append((x, bar + 19.5, box.branch, "center"))
    return TreeLayout(np.column_stack([xs, ys]), edges, labels, (wide, ys.max() + BOX / 2 + 6))


def _sideways(boxes: list[Box]) -> TreeLayout:
    ys, high = _spread(boxes, [BOX + 6] * len(boxes))
    parents = {box.parent for box in boxes}
    lefts, forks, edge = {}, {}, 2.0
    for depth in sorted({box.depth for box in boxes}):
        level = [(k, box) for k, box in enumerate(boxes) if box.depth == depth]
        forks[depth] = edge + 8
        lefts[depth] = edge + (widest(box.branch for _, box in level) + 20 if depth else 0)
        edge = lefts[depth] + max((box.wide for k, box in level if k in parents), default=0)
    xs = np.array([lefts[box.depth] + box.wide / 2 for box in boxes])
    edges, labels = [], []
    for box, x, y in zip(boxes, xs, ys, strict=True):
        if box.parent is not None:
            before, fork = (xs[box.parent], ys[box.parent]), forks[box.depth]
            edges.append([before, (fork, before[1]), (fork, y), (x, y)])
            labels.append((fork + 5, y - 4, box.branch, "left"))
    wide = max(lefts[box.depth] + box.wide for box in boxes) + 4
    return TreeLayout(np.column_stack([xs, ys]), edges, labels, (wide, high + 4))


def lay_out(boxes: list[Box]) -> TreeLayout:
    hanging = _hanging(boxes)
    return hanging if hanging.size[0] <= WIDEST_HANGING else _sideways(boxes)


def plot_tree(ax: Axes, boxes: list[Box], layout: TreeLayout) -> None:
    rounded, frames = BoxStyle.Round(pad=0, rounding_size=4), []
    for box, (x, y) in zip(boxes, layout.centres, strict=True):
        frames.append(rounded(x - box.wide / 2, y - BOX / 2, box.wide, BOX, 1))
        ax.add_artist(Label(x, y - 2.5, box.name, ha="center"))
        ax.add_artist(
            Label(x, y + 10, box.detail, ha="center", color="#434d58", size=style.SMALL - 1)
        )
    for x, y, text, alignment in layout.labels:
        ax.add_artist(Label(x, y, text, ha=alignment))
    fills = [box.fill for box in boxes]
    ax.add_collection(LineCollection(layout.edges, colors="#8b95a1", linewidths=1, zorder=1))
    ax.add_collection(PathCollection(frames, fc=fills, ec=style.MUTED, lw=0.8, zorder=2))
    ax.set(xlim=(0, layout.size[0]), ylim=(layout.size[1], 0))
    ax.set_axis_off()


def _left_out(nodes: Table) -> str:
    cut = "The tree goes on after each “…”. " if any(node["cut"] for node in nodes) else ""
    extra = len(nodes) - MAX_NODES
    return cut + (f"The {extra:,} smallest branches are left out." if extra > 0 else "")


def trees(result: Result) -> Iterator[Picture]:
    training = result.training
    summarised = Counter(training.trials[index].model for index in training.summaries)
    for index in result.evaluation.ranking:
        trial, summary = training.trials[index], training.summaries.get(index)
        if summary is None or not summary.tree:
            continue
        if summarised[trial.model] > MAX_IN_A_FAMILY and index != training.best.get(trial.model):
            continue
        boxes = boxes_of(summary.tree)
        layout = lay_out(boxes)
        sheet = Sheet(layout.size)
        plot_tree(sheet.ax, boxes, layout)
        leaves = summary.facts.get("leaves")
        facts = [f"{leaves:,.0f} {'leaf' if leaves == 1 else 'leaves'}" if leaves else ""]
        subtitle = "  ·  ".join(filter(None, [*facts, cv_score(result, trial)]))
        sheet.finish(trial.name, subtitle, note=_left_out(summary.tree))
        share = ", and the share of its rows in that class" if result.schema.classes else ""
        drawn = Drawn(
            name=f"tree_{trial.slug}",
            kind="tree",
            title=f"Tree: {trial.name}",
            caption=f"A white box tests a feature. A shaded one gives the prediction{share}.",
            trial=index,
            model=trial.model,
        )
        yield Picture(drawn, sheet)
