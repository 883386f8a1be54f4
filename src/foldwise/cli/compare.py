"""foldwise compare"""

from argparse import Namespace

from foldwise.cli.running import run_all
from foldwise.config.studies import load_studies


def main(arguments: Namespace) -> None:
    studies = load_studies(["data=file", *arguments.overrides], vars(arguments))
    run_all(studies, arguments.command, started=arguments.started)
