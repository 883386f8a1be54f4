"""One picture of several candidates' figures, which MLflow's Compare page has no room for."""

import io
import math
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

MAX_WIDTH = 3200


def tile(files: Sequence[Path]) -> bytes:
    """Set whole pictures in the rows of one PNG, so that each keeps its title and its key."""
    pictures = []
    for file in files:
        with Image.open(file) as opened:
            pictures.append(opened.convert("RGB"))
    columns = len(files) if len(files) <= 3 else math.ceil(math.sqrt(len(files)))
    for picture in pictures:
        picture.thumbnail((MAX_WIDTH // columns, picture.height), Image.Resampling.BICUBIC)
    width, height = max(one.width for one in pictures), max(one.height for one in pictures)
    sheet = Image.new("RGB", (columns * width, math.ceil(len(files) / columns) * height), "white")
    for place, picture in enumerate(pictures):
        sheet.paste(picture, (place % columns * width, place // columns * height))
    sheet.save(png := io.BytesIO(), "png", compress_level=1)
    return png.getvalue()
