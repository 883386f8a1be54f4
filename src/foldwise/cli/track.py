"""foldwise track"""

import json
from argparse import Namespace

from foldwise.config.studies import load_studies
from foldwise.core.errors import FoldwiseError
from foldwise.core.project import home
from foldwise.store.folder import settle
from foldwise.store.manifest import has_part, read_manifest
from foldwise.tracking.tracker import Tracker


def main(arguments: Namespace) -> None:
    folders = [arguments.folder]
    settle(arguments.folder)
    if has_part(arguments.folder, "summary"):
        studies = json.loads((arguments.folder / "metrics.json").read_bytes())
        folders = [arguments.folder / name for name in studies]
    with Tracker(home()) as tracker:
        tracker.start()
        options = next(iter(load_studies(arguments.overrides, {}).values())).tracking
        for folder in folders:
            read_manifest(folder, "plot")
            experiment = arguments.experiment or options.experiment
            logged = tracker.log(folder, experiment, options.send_rows)
            if not logged.succeeded:
                raise FoldwiseError(logged.message)
            if arguments.model_uri and not logged.model:
                raise FoldwiseError(f"There is no logged model to serve. {logged.message}")
            print(logged.model if arguments.model_uri else logged.message)
