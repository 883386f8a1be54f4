"""What a stage is given."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from foldwise.config.settings import Settings
from foldwise.metrics import Metric
from foldwise.stages.listener import Listener


@dataclass(frozen=True)
class Given:
    """The Python objects that a caller gives in place of settings.

    The ``estimators`` join the configured families, or are ``alone``.
    """

    estimators: Sequence[Any] = ()
    alone: bool = False
    cv: Any = None
    metric: Metric | None = None


@dataclass(frozen=True)
class Study:
    """``frame`` stands in for ``data.path``. ``home`` holds the score cache and MLflow's store."""

    settings: Settings
    out: Path
    home: Path
    command: str
    listener: Listener
    frame: pd.DataFrame | None = None
    known_folds: dict[str, bytes] = field(default_factory=dict)
    given: Given = field(default_factory=Given)
    started: float = field(default_factory=time.monotonic)
