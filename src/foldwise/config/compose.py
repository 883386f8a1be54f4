"""Composing conf/ with Hydra, for one job or for all the jobs of a sweep."""

import copy
import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from foldwise.config.job import Job
from foldwise.config.private_hydra import cross, make_loader
from foldwise.core.errors import FoldwiseError, suggest

MAX_JOBS = 10_000


@contextmanager
def explained() -> Iterator[None]:
    """Turn the complaints of Hydra, OmegaConf and YAML into one message for the user."""
    try:
        yield
    except OverrideParseException as error:
        raise FoldwiseError(
            f"Cannot read the override {error.override!r}: {error.message.splitlines()[0]}. Write "
            "KEY=VALUE, and quote a value with commas, brackets or accents: \"KEY='VALUE'\"."
        ) from error
    except MissingConfigException as error:
        group, _, name = (error.missing_cfg_file or "").rpartition("/")
        advice = suggest(name, error.options, most=30) if error.options else str(error)
        raise FoldwiseError(f"conf/{group} has no {name!r}. {advice}") from error
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        raise FoldwiseError(f"The configuration cannot be composed. {error}") from error


def forced(override: str, conf: Path) -> str:
    """Let an override add a key. The schema then judges it, and can suggest the right spelling."""
    key, equals, _ = override.partition("=")
    is_group = (conf / key.partition("@")[0]).is_dir() or key.startswith("hydra")
    return override if is_group or not equals or not key[:1].isalpha() else f"++{override}"


def resolved(config: DictConfig) -> dict[str, Any]:
    own = _without_hydra(config) if "hydra" in config else config
    content: Any = OmegaConf.to_container(own, resolve=True, throw_on_missing=True)
    return dict(content)


def _without_hydra(config: DictConfig) -> DictConfig:
    return OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])


def compose(conf: Path, overrides: Sequence[str]) -> list[Job]:
    with explained():
        return expand(make_loader(conf), "config", [forced(text, conf) for text in overrides])


def expand(loader: ConfigLoader, name: str, arguments: Sequence[str]) -> list[Job]:
    """Compose once for each choice of config groups. A job then only sets its values."""
    parser = OverridesParser.create(config_loader=loader)
    sweeps = parser.parse_overrides(list(arguments))
    _check_size(sweeps)
    jobs = cross(sweeps)
    parsed = {text: parser.parse_override(text) for text in {text for job in jobs for text in job}}
    common = set(jobs[0]).intersection(*jobs) if jobs else set()
    groups = set(loader.list_groups(""))
    bases: dict[tuple[str, ...], DictConfig] = {}
    # Each job sets the same keys. Only a mapping would merge with what the last job set.
    merges = any(isinstance(parsed[text].value(), dict) for text in parsed.keys() - common)
    result = []
    for job in jobs:
        swept = [text for text in job if text not in common]
        values = [text for text in swept if parsed[text].key_or_group not in groups]
        choice = tuple(text for text in job if text not in values)
        if choice not in bases:
            whole = loader.load_configuration(name, list(choice), RunMode.RUN, from_shell=False)
            bases[choice] = _without_hydra(whole)
        config = copy.deepcopy(bases[choice]) if merges else bases[choice]
        for text in values:
            key, value = parsed[text].key_or_group, parsed[text].value()
            OmegaConf.update(config, key, value, merge=True, force_add=True)
        result.append(Job(resolved(config), list(job), [text.lstrip("+") for text in swept]))
    return result


def _check_size(sweeps: list[Override]) -> None:
    jobs = 1
    for sweep in sweeps:
        if sweep.is_discrete_sweep():
            jobs *= sum(1 for _ in itertools.islice(sweep.sweep_string_iterator(), MAX_JOBS + 1))
    if not 0 < jobs <= MAX_JOBS:
        raise FoldwiseError(f"A sweep must have 1 to {MAX_JOBS:,} jobs. Check its ranges.")


def assignments(overrides: Sequence[str]) -> dict[str, Any]:
    """Read KEY=VALUE pairs by Hydra's grammar, without composing anything."""
    with explained():
        parsed = OverridesParser.create().parse_overrides(list(overrides))
    for override in parsed:
        if override.is_sweep_override():
            raise FoldwiseError(f"{override.input_line} is a sweep, but one value is needed here.")
    return {override.key_or_group: override.value() for override in parsed}
