import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["DVC_NO_ANALYTICS"] = "1"
os.environ.pop("MLFLOW_TRACKING_URI", None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def reference():
    """The folder of other people's data files, which the project may not ship."""
    folder = ROOT / os.environ.get("FOLDWISE_REFERENCE_DATA", "../shared/reference")
    if not folder.is_dir():
        pytest.skip("no reference data: set FOLDWISE_REFERENCE_DATA to its folder")
    return folder.resolve()
