"""Draw the figures and write the report."""

from pathlib import Path

from foldwise.figures.gallery import draw_all
from foldwise.figures.index import write_figure_index
from foldwise.presentation.rare_levels import hide_rare_levels
from foldwise.report.page import write_report
from foldwise.stages.context import Study
from foldwise.store.manifest import read_manifest, recording
from foldwise.store.studies import open_result, read_dataset


def plot(study: Study, earlier: Path, draft: Path) -> None:
    result, figures = open_result(earlier), draft / "figures"
    result = hide_rare_levels(result, read_dataset(earlier, result.preparation).X)
    engine = study.settings.engine
    processes = engine.workers if engine.name == "auto" else 1
    with recording(draft, "plot", read_manifest(earlier, "evaluate").digest):
        drawn = draw_all(result, study.settings.figures, figures, processes)
        write_figure_index(drawn, draft)
        write_report(result, drawn, figures, draft / "report.html")
