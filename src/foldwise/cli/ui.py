"""foldwise ui"""

from argparse import Namespace
from functools import partial

from foldwise.core.errors import FoldwiseError
from foldwise.core.project import home
from foldwise.tracking.ui import serve


def main(arguments: Namespace) -> None:
    if not 0 < arguments.port < 65536:
        raise FoldwiseError("--port must be from 1 to 65535.")
    try:
        serve(home(), arguments.port, partial(print, flush=True))
    except KeyboardInterrupt:
        print("The UI has stopped.")
