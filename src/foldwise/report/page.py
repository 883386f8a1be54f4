"""The report, the notebook summary and the index of several studies."""

import base64
import io
import json
from collections import defaultdict
from functools import cache, partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from foldwise.core.formatting import number
from foldwise.figures.index import read_figure_index
from foldwise.figures.options import Drawn
from foldwise.presentation import wording
from foldwise.report import candidates, errors, tables
from foldwise.report.glossary import glossary
from foldwise.store.result import Result

MAX_LISTED, MAX_IN_SUMMARY, MAX_MODELS = 20, 10, 16
CSS_DPI = 96


def write_report(result: Result, drawn: list[Drawn], figures_folder: Path, path: Path) -> None:
    """Write one file that needs no other, no script and no network."""
    by_kind: dict[str, list[Drawn]] = defaultdict(list)
    training, lesson = result.training, _lesson(drawn)
    for figure in drawn:
        by_kind[figure.kind] += [figure] * (figure is not lesson)
    summarised = [i for i in wording.shortlist(result, MAX_MODELS) if i in training.summaries]
    # The model that a lesson is about comes first.
    opened = [lesson.trial if lesson else None, training.winner, training.readable]
    opened = [index for index in dict.fromkeys(opened) if index in training.summaries]
    page = render(
        "report.html",
        result=result,
        listed=wording.shortlist(result, MAX_LISTED),
        opened=opened,
        models=list(dict.fromkeys([*opened, *summarised])),
        lesson=lesson,
        glossary=glossary(result),
        drawn=[figure for figure in drawn if figure is not lesson],
        figures=by_kind,
        images=partial(_images, figures_folder),
        settings=json.dumps(result.provenance.settings, ensure_ascii=False, indent=2, default=str),
    )
    path.write_text(page, encoding="utf-8", newline="\n")


def summary_html(result: Result) -> str:
    """A fragment whose styles stay within it and follow the notebook's colours."""
    listed = wording.shortlist(result, MAX_IN_SUMMARY)
    return render("summary.html", result=result, listed=listed)


def write_index(results: dict[str, Result], home: Path, path: Path) -> None:
    """Link ``<name>/report.html`` for each study in ``home``, and show any lesson."""
    studies = []
    for name, result in results.items():
        lesson = _lesson(read_figure_index(home / name)) if (home / name).is_dir() else None
        shown = _images(home / name / "figures", lesson) if lesson else []
        studies.append({"name": name, "result": result, "lesson": lesson, "images": shown})
    path.write_text(render("index.html", studies=studies), encoding="utf-8", newline="\n")


def _lesson(drawn: list[Drawn]) -> Drawn | None:
    return next((figure for figure in drawn if figure.lesson), None)


def _images(folder: Path, figure: Drawn) -> list[dict[str, Any]]:
    """A figure whole, or cut into its tiles. A higher resolution makes it sharper, not larger."""
    path = folder / f"{figure.name}.png"
    with Image.open(path) as image:
        scale = CSS_DPI / image.info.get("dpi", [CSS_DPI])[0]
        parts = [(image.size, path.read_bytes())] if not figure.tiles else []
        for tile in figure.tiles:
            left, top, right, bottom = (a * b for a, b in zip(tile, image.size * 2, strict=True))
            part, file = image.crop((left, top, right, bottom)), io.BytesIO()
            part.save(file, "png", compress_level=1)
            parts.append((part.size, file.getvalue()))
    return [
        {
            "data": base64.b64encode(png).decode(),
            "width": round(w * scale),
            "height": round(h * scale),
        }
        for (w, h), png in parts
    ]


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("foldwise.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(candidates=candidates, errors=errors, tables=tables, wording=wording)
    environment.filters["number"] = number
    return environment
