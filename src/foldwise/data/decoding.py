"""Open a file, packed or not, as bytes or as text."""

import codecs
import gzip
import io
from pathlib import Path
from typing import Any, TextIO

from foldwise.core.errors import FoldwiseError
from foldwise.data.limits import check_limit

_BLOCK = 1 << 20
# Among all encodings, a few accents in a table of numbers are too little to tell them apart.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_ENCODINGS += ("gb18030", "cp932", "cp949", "cp1251")  # type: ignore[assignment]


def open_bytes(path: Path) -> Any:
    with path.open("rb") as stream:
        packed = stream.read(2) == b"\x1f\x8b"
    return gzip.open(path) if packed else path.open("rb")


def _telling_bytes(path: Path) -> bytes:
    """Return the first part that is not plain ASCII, checking the file's size on the way."""
    check_limit("bytes unpacked", path.stat().st_size)
    telling = b""
    with open_bytes(path) as stream:
        while block := stream.read(_BLOCK):
            check_limit("bytes unpacked", stream.tell())
            if stream.tell() == len(block) and b"\0" in block[:64]:
                telling = block
            elif not telling and not block.isascii():
                lines = (block + stream.readline(_BLOCK)).splitlines(keepends=True)
                telling = b"".join(line for line in lines if not line.isascii())
    return telling


def find_encoding(path: Path, setting: str | None) -> str:
    telling = _telling_bytes(path)
    if setting is not None:
        try:
            "".encode(setting)
        except LookupError:
            raise FoldwiseError(
                f"data.encoding cannot be {setting!r}. Use a name such as utf-8, cp1252 or gbk."
            ) from None
        return codecs.lookup(setting).name
    if not telling:
        return "utf-8"
    import chardet

    encoding = chardet.detect(telling, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    if encoding is None:
        raise FoldwiseError(
            "This is binary data, not a table. Save it as CSV, Excel, Parquet or ARFF."
        )
    return codecs.lookup(encoding).name


def open_text(path: Path, encoding: str) -> TextIO:
    """Every line ends in a line feed, and no byte-order mark is left."""
    return io.TextIOWrapper(open_bytes(path), "utf-8-sig" if encoding == "utf-8" else encoding)
