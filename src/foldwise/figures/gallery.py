"""Draw every figure that a result has the data for."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

from foldwise.figures import held_out, lessons, portraits, scores, trees, validation
from foldwise.figures.fonts import fonts_for
from foldwise.figures.options import Drawn, FigureOptions
from foldwise.figures.style import house_style
from foldwise.store.result import Result

STANDARD = (
    scores.leaderboard,
    validation.validation,
    scores.learning,
    held_out.confusion,
    held_out.roc,
    held_out.precision_recall,
    held_out.calibration,
    held_out.residuals,
    portraits.portraits,
    trees.trees,
    lessons.loss,
    scores.importance,
)
EXTRAS = {"panel": portraits.panel, "folds": lessons.folds, "losses": lessons.losses}


def draw_all(result: Result, options: FigureOptions, folder: Path) -> list[Drawn]:
    """Write ``folder/<name>.png`` for each figure, and any other formats beside it."""
    folder.mkdir(parents=True, exist_ok=True)
    painters = [*STANDARD, *(EXTRAS[extra] for extra in dict.fromkeys(options.extras))]
    gallery: dict[str, Drawn] = {}
    with house_style(fonts_for(_users_text(result))):
        for painter in painters:
            for drawn, sheet in painter(result):
                name = _unused(drawn.name, gallery)
                sheet.save(folder / name, options)
                gallery[name.casefold()] = drawn.model_copy(update={"name": name})
    return list(gallery.values())


def _unused(name: str, taken: dict[str, Drawn]) -> str:
    """Two candidates may share a slug, and some file systems ignore case."""
    names = (name if copy == 1 else f"{name}_{copy}" for copy in count(1))
    return next(name for name in names if name.casefold() not in taken)


def _users_text(result: Result) -> Iterator[str]:
    schema, training = result.schema, result.training
    yield from (schema.target, *schema.classes, *schema.named("feature"))
    yield from (trial.name for trial in training.trials)
    yield from map(str, training.slice.held.values())
    for axis in training.slice.axes:
        yield from (axis.name, *(axis.levels or ()))
    for portrait in training.portraits.values():
        yield from (f"{node['feature']}{node['branch']}" for node in portrait.tree)
