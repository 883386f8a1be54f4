"""Open a file, packed or not, as bytes or as text."""

import codecs
import gzip
import io
import re
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from foldwise.core.errors import FoldwiseError
from foldwise.io.limits import check_limit

_BLOCK = 1 << 20
_TELLING = 1 << 16
_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# Among all encodings, a few accents in a table of numbers are too little to tell them apart.
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_ENCODINGS = (*_UNICODE, "cp1252", "gb18030")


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
            if stream.tell() == len(block) and (b"\0" in block[:64] or block[:2] in _MARKS):
                telling = block
            elif not telling and not block.isascii():
                # A label that is repeated down a column would outvote all the others.
                start = len(block) - len(block.lstrip(bytes(range(128))))
                part = (block + stream.readline(_BLOCK))[max(0, start - 20) :][:_TELLING]
                cells = re.split(rb'[,;\t\r\n"]', part)
                cells = cells[:-1] if len(part) == _TELLING and len(cells) > 2 else cells
                telling = b" ".join(dict.fromkeys(c for c in cells if not c.isascii())) + b"\n"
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


class _Recoded(io.RawIOBase):
    """A text stream seen as UTF-8."""

    def __init__(self, text: TextIO) -> None:
        self._text = text

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._text.read(len(buffer) // 4).encode()
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._text.close()
        super().close()


def open_utf8(path: Path, encoding: str) -> BinaryIO:
    """UTF-8 with line feeds is passed on as it is: decoding takes longer than parsing."""
    with open_bytes(path) as stream:
        start = stream.read(_BLOCK)
    if not encoding.startswith("utf-8") or re.search(rb"\r[^\n]", start):
        return io.BufferedReader(_Recoded(open_text(path, encoding)), _BLOCK)
    stream = open_bytes(path)
    stream.read(3 * start.startswith(codecs.BOM_UTF8))
    return stream
