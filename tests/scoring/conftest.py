from unittest.mock import patch

import pytest

import foldwise


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """Run a quick study without figures, and give its folder."""

    def run(frame, target, *overrides, **flags):
        out = tmp_path_factory.mktemp("study")
        quick = ["validation.folds=3", "validation.repeats=1", "engine.cache=false", *overrides]
        with patch("foldwise.stages.plot.draw_all", lambda *arguments: []):
            foldwise.compare(frame, target, out=out, overrides=quick, verbose=False, **flags)
        return out

    return run
