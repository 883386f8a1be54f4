"""The settings that the commands' flags and ``compare``'s arguments stand for."""

from collections.abc import Mapping
from typing import Any

_DATA = ("path", "target", "task", "group", "time", "exposure", "weight", "by", "positive", "drop")
_SETTINGS = {
    **{flag: f"data.{flag}" for flag in _DATA},
    "metric": "metric",
    "costs": "selection.costs",
    "out": "out",
    "time_budget": "selection.time_budget",
}


def as_settings(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Key the flags that were given by their settings' names."""
    return {
        key: flags[flag] for flag, key in _SETTINGS.items() if flags.get(flag) not in (None, [])
    }
