"""The report, the notebook summary and the index of several studies."""

import base64
import json
from collections import defaultdict
from functools import cache, partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from foldwise.figures import wording
from foldwise.figures.options import Drawn
from foldwise.report import tables
from foldwise.store.result import Result

MAX_HEADLINES, MAX_IN_SUMMARY, MAX_MODELS = 20, 10, 16
CSS_DPI = 96


def write_report(result: Result, drawn: list[Drawn], figures_folder: Path, path: Path) -> None:
    """Write one file that needs no other, no script and no network."""
    by_kind = defaultdict(list)
    for figure in drawn:
        by_kind[figure.kind].append(figure)
    training = result.training
    portrayed = [i for i in wording.headline(result, MAX_MODELS) if i in training.summaries]
    page = render(
        "report.html",
        result=result,
        headline=wording.headline(result, MAX_HEADLINES),
        portrayed=sorted(portrayed, key=lambda index: index != training.winner),
        drawn=drawn,
        figures=by_kind,
        image=partial(_image, figures_folder),
        settings=json.dumps(result.provenance.settings, ensure_ascii=False, indent=2, default=str),
    )
    path.write_text(page, encoding="utf-8", newline="\n")


def summary_html(result: Result) -> str:
    """A fragment whose styles stay within it and follow the notebook's colours."""
    headline = wording.headline(result, MAX_IN_SUMMARY)
    return render("summary.html", result=result, headline=headline)


def write_index(results: dict[str, Result], path: Path) -> None:
    """Link ``<name>/report.html`` for each study."""
    path.write_text(render("index.html", results=results), encoding="utf-8", newline="\n")


def _image(folder: Path, figure: Drawn) -> dict[str, Any]:
    """A picture is shown at its printed size, so a higher resolution only makes it sharper."""
    path = folder / f"{figure.name}.png"
    with Image.open(path) as image:
        dpi = image.info.get("dpi", [CSS_DPI])[0]
        width, height = (round(side * CSS_DPI / dpi) for side in image.size)
    return {"data": base64.b64encode(path.read_bytes()).decode(), "width": width, "height": height}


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
    environment.globals.update(tables=tables, wording=wording)
    environment.filters["number"] = wording.number
    return environment
