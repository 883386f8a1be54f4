"""foldwise compare"""

from argparse import Namespace

from foldwise.cli.running import run_all
from foldwise.config.studies import load_studies


def main(arguments: Namespace) -> None:
    run_all(load_studies(["data=file", *arguments.overrides], vars(arguments)), arguments.command)
