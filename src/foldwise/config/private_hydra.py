"""Every use of Hydra's private API. The public one composes a single job, into global state."""

from pathlib import Path

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.utils import create_config_search_path
from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.types import Override
from hydra.core.utils import setup_globals


def make_loader(conf: Path) -> ConfigLoader:
    """A loader of our own leaves alone any Hydra application that the caller is running."""
    setup_globals()
    if not version.VersionBase.instance().getbase():
        version.setbase("1.3")
    return ConfigLoaderImpl(create_config_search_path(str(conf)))


def cross(sweeps: list[Override]) -> list[list[str]]:
    """The overrides of each job of a sweep, in the order of Hydra's own sweeper."""
    [jobs] = BasicSweeper.split_arguments(sweeps, None)
    return jobs
