"""Read text in which each row names its own cells: JSON, JSON Lines and LIBSVM."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

import pandas as pd
lazy from sklearn.datasets import load_svmlight_file

from foldwise.core.errors import FoldwiseError
from foldwise.io.cells import RawTable
from foldwise.io.frames import read_frame
from foldwise.io.header import Expected
from foldwise.io.limits import check_limit

JSON = re.compile(r'\s*(?:(?://|```).*\n\s*)?(?:\[\s*[\[{]|\[\s*\]\s*$|\{\s*["}])')
# Two entries in a row, since one alone could be a time of day.
LIBSVM = re.compile(
    r"(?:#.*\n|[-+.\d]+(?: \d+:\S+)? *\n)*+[-+.\deE]+(?:[ \t]+qid:\d+)?(?:[ \t]+\d+:[-+.\deE]+){2}"
)


def _records(content: Any) -> list[dict]:
    """The longest list of objects, at any depth."""
    if isinstance(content, dict):
        return max(map(_records, content.values()), key=len, default=[])
    return content if isinstance(content, list) and content and isinstance(content[0], dict) else []


def _table_in(content: Any) -> pd.DataFrame:
    """Take a list of rows, alone or under keys, or an object of columns."""
    if isinstance(content, list):
        return pd.json_normalize(content)
    if "columns" in content and (rows := content.get("data", content.get("rows"))) is not None:
        names = [one.get("name") if type(one) is dict else one for one in content["columns"]]
        return _table_in([r if type(r) is dict else dict(zip(names, r, strict=True)) for r in rows])
    parts = [part for part in content.values() if isinstance(part, list | dict)]
    if "".join(content).isdecimal() and all(type(part) is dict for part in content.values()):
        return pd.json_normalize(parts)  # rows under their numbers
    if records := _records(content):
        return pd.json_normalize(records)
    return pd.DataFrame(content) if len(parts) == len(content) else pd.json_normalize(content)


def read_json(text: TextIO) -> Iterator[RawTable]:
    content, values, end = text.read(), [], 0
    decoder, filled = json.JSONDecoder(), re.compile(r"\S")
    try:
        while found := filled.search(content, end):
            value, end = decoder.raw_decode(content, found.start())
            values.append(value)
        frame = _table_in(values if values[1:] else values[0])
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise FoldwiseError(f"This JSON is not a table ({error}). Mend it, or save CSV.") from error
    yield read_frame(frame)


def read_libsvm(text: TextIO, expected: Expected) -> Iterator[RawTable]:
    """An entry that is left out is 0, also in a column that these rows never mention."""
    try:
        X, y = load_svmlight_file(io.BytesIO(text.read().encode()), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise FoldwiseError(f"This LIBSVM text has a bad line ({error}). Mend it.") from error
    check_limit("columns", X.shape[1])
    check_limit("bytes unpacked", X.shape[0] * X.shape[1] * 8)
    frame = pd.DataFrame(X.toarray()).add_prefix("feature_").iloc[:, int(0 not in X.indices) :]
    unmentioned = [name for name in expected.names - {*frame} if re.fullmatch(r"feature_\d+", name)]
    frame.insert(0, "label", y)
    yield read_frame(frame.reindex(columns=[*frame, *unmentioned], fill_value=0.0))
