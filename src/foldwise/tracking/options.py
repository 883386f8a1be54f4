"""Settings of the tracking."""

from foldwise.core.options import Options


class TrackingOptions(Options):
    """Without an ``experiment``, runs go to one named after the study.

    ``send_rows`` lets a remote server have models and figures that hold rows of the table.
    """

    enabled: bool = True
    experiment: str | None = None
    send_rows: bool = False
