"""Draw the figures and write the report."""

from pathlib import Path

from foldwise.figures.gallery import draw_all
from foldwise.figures.index import write_figure_index
from foldwise.report.page import write_report
from foldwise.stages.context import Study
from foldwise.store.manifest import read_manifest, recording
from foldwise.store.studies import open_result


def plot(study: Study, earlier: Path, draft: Path) -> None:
    result, figures = open_result(earlier), draft / "figures"
    with recording(draft, "plot", read_manifest(earlier, "evaluate").digest):
        figures.mkdir()
        drawn = draw_all(result, study.settings.figures, figures)
        write_figure_index(drawn, draft)
        write_report(result, drawn, figures, draft / "report.html")
