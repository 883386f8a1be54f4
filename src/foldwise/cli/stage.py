"""foldwise stage: what dvc.yaml runs."""

from argparse import Namespace
from pathlib import Path

from foldwise.config.params import is_stale, read_params, write_params
from foldwise.core.errors import FoldwiseError
from foldwise.core.project import home
from foldwise.tracking.tracker import Tracker

RESULTS = Path("results")
MARKER = Path(".foldwise/configured")


def main(arguments: Namespace) -> None:
    project = Path.cwd()
    if not (project / "params.yaml").is_file():
        raise FoldwiseError("There is no params.yaml here. Use dvc repro in a Foldwise project.")
    if arguments.name == "configure":
        _configure(project)
        return
    if is_stale(project):
        raise FoldwiseError(
            "params.yaml is older than conf/. Run dvc repro to bring it up to date."
        )
    params = read_params(project)
    with Tracker(home()) as tracker:
        if arguments.name == "plot" and params["tracking"].get("enabled"):
            tracker.start()
        _run(arguments.name, params, tracker)


def _configure(project: Path) -> None:
    """Plain ``dvc repro`` never composes, so an edit in conf/ would otherwise go unnoticed."""
    if is_stale(project):
        write_params(project)
        print("conf/ has changed, so params.yaml was composed afresh, without earlier overrides.")
    MARKER.parent.mkdir(exist_ok=True)
    MARKER.write_text("The other stages depend on this file only to run after this one.\n")


def _run(name: str, params: dict[str, object], tracker: Tracker) -> None:
    from foldwise.cli.display import show_result
    from foldwise.config.settings import parse
    from foldwise.stages.context import Study
    from foldwise.stages.listener import listening
    from foldwise.stages.pipeline import run_stage
    from foldwise.store.studies import open_result

    settings = parse(params)
    if Path(settings.out) != RESULTS:
        raise FoldwiseError("DVC's stages always write to results/. Use out= with foldwise run.")
    if name == "train":
        from foldwise.store.quick_skops import import_skops_quickly

        import_skops_quickly()
    with listening() as listener:
        run_stage(name, Study(settings, RESULTS, home(), "dvc repro", listener), tracker)
    if name == "evaluate":
        show_result(open_result(RESULTS), None)
