"""Settings of the tracking."""

from foldwise.core.options import Options


class TrackingOptions(Options):
    """Without an ``experiment``, runs go to one named after the study."""

    enabled: bool = True
    experiment: str | None = None
