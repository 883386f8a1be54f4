"""Settings of the engine."""

from typing import Literal

import joblib
from pydantic import Field

from foldwise.core.options import Options


class EngineOptions(Options):
    name: Literal["auto", "threads", "dask"] = "auto"
    jobs: int | None = Field(default=None, ge=1)
    address: str | None = None
    memory_mb: int = Field(default=256, ge=1)
    cache: bool = True

    @property
    def workers(self) -> int:
        return self.jobs or int(joblib.cpu_count())
