"""What a stage is given."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from foldwise.config.settings import Settings
from foldwise.stages.listener import Listener


@dataclass(frozen=True)
class Study:
    """``frame`` stands in for ``data.path``. ``home`` holds the score cache and MLflow's store."""

    settings: Settings
    out: Path
    home: Path
    command: str
    listener: Listener
    frame: pd.DataFrame | None = None
    known_scores: dict[str, Any] = field(default_factory=dict)
