"""foldwise compare"""

from argparse import Namespace
from functools import partial

from foldwise.cli.running import run_all, tracker_for
from foldwise.config.job import compose_jobs
from foldwise.execution.forking import meanwhile


def main(arguments: Namespace) -> None:
    with meanwhile(partial(compose_jobs, ["data=file", *arguments.overrides])) as composed:
        from foldwise.config.studies import studies, with_flags

        jobs = with_flags(composed(), vars(arguments))
    with tracker_for(job.config for job in jobs) as tracker:
        run_all(studies(jobs), tracker, arguments.command, started=arguments.started)
