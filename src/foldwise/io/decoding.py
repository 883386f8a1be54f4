"""Open a file, packed or not, and find the encoding of its text."""

import codecs
import gzip
import re
import zipfile
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import chardet
from chardet.registry import lookup_encoding

from foldwise.core.errors import FoldwiseError
from foldwise.io.cells import listed
from foldwise.io.limits import LIMITS, check_limit

_EXAMINED_BYTES = 1 << 23
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# What spreadsheets save. With rarer encodings in the running, a few accents are misjudged more.
CODE_PAGES = (*(f"cp{n}" for n in (*range(1250, 1257), 932, 949)), "gb18030", "big5hkscs")
_NO_TABLE = re.compile(r"(?i)(?:^|/)(?:\.|__MACOSX|readme|licen[cs]e)|(?:/|\.md|\.pdf|\.names)$")


def open_bytes(path: Path, opened: ExitStack) -> tuple[Any, int]:
    """Return the table's bytes and their number, from inside a gzip or ZIP file if need be."""
    stream: Any = opened.enter_context(path.open("rb"))
    start, size = stream.peek(4), path.stat().st_size
    if start.startswith(b"\x1f\x8b"):
        stream = opened.enter_context(gzip.GzipFile(fileobj=stream))
        size = stream.seek(LIMITS["bytes unpacked"] + 1)
    elif start.startswith(b"PK\x03\x04"):
        archive = opened.enter_context(zipfile.ZipFile(stream))
        names = [name for name in archive.namelist() if not _NO_TABLE.search(name)]
        size = sum(part.file_size for part in archive.infolist())
        if not {"[Content_Types].xml", "content.xml"}.intersection(names):  # not a workbook
            if len(names) != 1 or archive.getinfo(names[0]).flag_bits & 1:
                raise FoldwiseError(
                    "A ZIP archive must hold one table, with no password, and this has "
                    f"{listed(names) or 'none'}. Unpack it, and name the table's file."
                )
            stream = opened.enter_context(archive.open(names[0]))
    check_limit("bytes unpacked", size)
    stream.seek(0)
    return stream, size


def find_encoding(stream: IO[bytes], setting: str | None, code_pages: tuple[str, ...]) -> str:
    """Return the user's setting, or else the likeliest of Unicode and ``code_pages``."""
    if setting is not None:
        try:
            "".encode(setting)
        except (LookupError, ValueError):
            raise FoldwiseError(
                f"data.encoding cannot be {setting!r}. Use a name such as utf-8, cp1252 or gbk."
            ) from None
        return codecs.lookup(setting).name
    pages = [page for page in code_pages if page not in _UNICODE and lookup_encoding(page)]
    data, known = stream.read(_EXAMINED_BYTES + 1), (*_UNICODE, *(pages or CODE_PAGES))
    stream.seek(0)
    found = chardet.detect(
        data,
        max_bytes=_EXAMINED_BYTES,
        include_encodings=known,
        no_match_encoding="utf-8",
        compat_names=False,
    )["encoding"]
    return codecs.lookup("utf-8" if found is None or found == "ascii" else found).name
