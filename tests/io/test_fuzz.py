"""Whatever is done to a file, reading it ends in a table or in a message."""

import os
import random

import pandas as pd
import pytest

from foldwise.core.errors import FoldwiseError
from foldwise.io.options import DataOptions
from foldwise.schema.load import load_dataset
from foldwise.schema.rows import read_rows

ROUNDS = int(os.environ.get("FOLDWISE_FUZZ_ROUNDS", "60"))
PIECES = [
    *",;\t|\n\r \"'\\{}[]:%?-+.()<eEkMTZ09\0é１٣²",
    *["\n\n", "NA", "inf", "1e999", "-999", "9" * 25, "$", " kg", "PM", "+25:00", "Total", "y"],
    *["Response", '{"ImportId"', "null", "\\ud800", "@data\n", "sep=;\n", " days", "\ufeff"],
]
CELLS = [
    ["1.5", "-2", "1,200.5", "3e2", "-999"],
    ["$1.2k", "(3,5)", "12 kg", "0", "1 234,5"],
    ["2024-01-31 12:00:00+02:00", "2024-02-01T09:30Z", "2023-12-25 00:00:01-07:00"],
    ["31/01/2024 3:05 PM", "1 Feb 24", "20240131T120000", "Fri Jun 24 12:20:00 EDT 2022"],
    ["1981 Q1", "Q4-1999", "20210301T1011", "2024年1月31日"],
    ["3h 36m", "0 days 01:13:39", "23:31", "PT1H", "1:02.5"],
]
TABLE = pd.DataFrame(
    {"x": [1.5, 2, 7, -3, 9.25, 4], "at": ["2024-01-31", "2023-05-06"] * 3, "y": ["a", "b"] * 3}
)
ROWS = TABLE.to_csv(index=False, header=False)
FILES = {
    "csv": TABLE.to_csv(index=False),
    "sections": f"North,,\nx,at,y\nkg,,\n{ROWS}South,,\nx,at,y\n{ROWS}Total,41.5,\n",
    "survey": f"x,,y\nlow,at,Response\n{ROWS}",
    "single quotes": TABLE.to_csv(sep=";", quotechar="'", quoting=2, index_label=False),
    "arff": "@relation r\n@attribute x real\n@attribute at date 'yyyy-MM-dd'\n"
    f"@attribute y {{a,b}}\n@data\n{ROWS}{{0 3, 2 b}}\n",
    "json": TABLE.to_json(orient="split"),
    "json lines": TABLE.to_json(orient="records", lines=True),
    "libsvm": "1 1:2 3:4\n0 2:1.5 3:1\n1 1:7\n0 1:1 2:2\n",
}


def mangled(text, rng):
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at = rng.randint(0, len(text))
        text = text[:at] + rng.choice(["", *PIECES]) + text[at + rng.choice([0, 0, 1, 2, 12]) :]
    return text


def is_read(source, options, schema=None):
    """Say whether it was read. Anything but a FoldwiseError fails the test."""
    try:
        rows = list(read_rows(source, schema, options)) if schema else load_dataset(source, options)
    except FoldwiseError:
        return False
    return bool(rows)


@pytest.mark.parametrize("form", FILES)
def test_mangled_files(tmp_path, form):
    rng, path, read = random.Random(form), tmp_path / "table", 0
    options = DataOptions(target="label" if form == "libsvm" else "y")
    path.write_text(FILES[form])
    schema = load_dataset(path, options).schema
    for _ in range(ROUNDS):
        path.write_bytes(mangled(FILES[form], rng).encode())
        read += is_read(path, options) + is_read(path, options, schema)
    assert 0 < read < 2 * ROUNDS


@pytest.mark.parametrize("cells", CELLS)
def test_mangled_cells(cells):
    rng, read = random.Random(cells[0]), 0
    table = pd.DataFrame({"x": cells[:1] * 4, "y": [0, 1] * 2})
    schema = load_dataset(table, DataOptions(target="y", features=["x"])).schema
    for _ in range(ROUNDS):
        column = [mangled(cell, rng) if rng.random() < 0.2 else cell for cell in cells * 2]
        table = pd.DataFrame({"x": column, "y": [0, 1] * len(cells)})
        told = rng.choice(
            [{}, {"types": {"x": "number"}}, {"types": {"x": "date"}}, {"strip": ["x"]}]
        )
        options = DataOptions(target="y", **told)
        read += is_read(table, options) + is_read(table, options, schema)
    assert 0 < read < 2 * ROUNDS
