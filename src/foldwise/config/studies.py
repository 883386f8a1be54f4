"""Gathering a sweep's jobs into studies: those that differ only in the model share a plan."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from foldwise.config.flags import as_settings
from foldwise.config.job import Job, compose_jobs
from foldwise.config.settings import Settings, parse
from foldwise.core.errors import FoldwiseError


def studies(jobs: Sequence[Job]) -> dict[str, Settings]:
    """Key each study by a name that is safe for a folder."""
    gathered: dict[str, tuple[Job, Settings]] = {}
    for job in jobs:
        settings = parse(job.config)
        first = gathered.setdefault(settings.model_dump_json(exclude={"models"}), (job, settings))[
            1
        ]
        if first is not settings:
            first.models.extend(settings.models)
    if len({settings.out for _, settings in gathered.values()}) > 1:
        raise FoldwiseError("The jobs of a sweep must share one folder. Give out= a single value.")
    named: dict[str, Settings] = {}
    for job, settings in gathered.values():
        own = [text for text in job.swept if not re.match(r"model\b", text)]
        words = "_".join(re.sub(r"^(experiment|data)=", "", text) for text in own)
        name = re.sub(r"[^\w.=-]+", "_", words or settings.title).strip("._")[:100]
        taken = {other.casefold() for other in named}
        named[f"{name}_{len(named) + 1}" if name.casefold() in taken else name] = settings
    return named


def load_studies(overrides: Sequence[str], flags: Mapping[str, Any]) -> dict[str, Settings]:
    return studies(with_flags(compose_jobs(list(overrides)), flags))


def with_flags(jobs: list[Job], flags: Mapping[str, Any]) -> list[Job]:
    """Flags are plain text: they bypass Hydra's grammar and interpolation."""
    for job in jobs:
        for key, value in as_settings(flags).items():
            group, _, name = key.rpartition(".")
            (job.config[group] if group else job.config)[name] = value
    return jobs
