"""Read the files that store types of their own: Parquet, Feather, Stata, SPSS and SAS."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
lazy import pyreadstat
lazy from pyarrow import parquet

from foldwise.core.errors import FoldwiseError
from foldwise.io.cells import RawTable, from_objects, spell
from foldwise.io.frames import from_arrow, read_frame
from foldwise.io.limits import check_limit

ARROW = (b"PAR1\x15", b"ARROW1\0")
# Each group is named as pyreadstat names its reader.
STATISTICAL = re.compile(
    rb"(?P<dta><stata_dta>|[\x69-\x73][\x01\x02]\x01)|(?P<sav>\$FL[23])"
    rb"|(?P<sas7bdat>\0{12}\xc2\xea\x81\x60)|(?P<xport>HEADER RECORD\*{7}LIB)"
)
_BATCH_CELLS = 2_000_000


def read_arrow(stream: Any, limit_rows: bool) -> Iterator[RawTable]:
    try:
        if stream.read(4) == b"PAR1":
            file = parquet.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
            schema, rows = file.schema_arrow, file.metadata.num_rows
            size = max(1000, _BATCH_CELLS // max(1, len(schema)))
            batches = file.iter_batches(size, use_threads=False)
        else:
            file = pa.ipc.open_file(stream)
            schema, batches = file.schema, map(file.get_batch, range(file.num_record_batches))
            rows = 0
        kept = [at for at, name in enumerate(schema.names) if not name.startswith("__index_level_")]
        names = [schema.field(at).name for at in kept]
        check_limit("columns", len(names))
        check_limit("rows", rows * limit_rows)
        check_limit("bytes unpacked", rows * limit_rows * len(names) * 8)
        tables = (from_arrow(names, batch.select(kept).columns) for batch in batches)
        yield next(tables, RawTable(names, [from_objects([])] * len(names)))
        yield from tables
    except (pa.ArrowException, UnicodeError, TypeError) as error:
        raise FoldwiseError(f"The file is damaged ({error}). Save or copy it again.") from error


def read_statistical(stream: Any, kind: str, path: Path, encoding: str | None) -> RawTable:
    """SAS keeps its value labels in a catalog beside the table."""
    catalogs = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
    try:
        frame, about = getattr(pyreadstat, f"read_{kind}")(stream, encoding=encoding)
        labels = about.value_labels
        if kind in ("sas7bdat", "xport") and (catalog := next(filter(Path.exists, catalogs), None)):
            labels = pyreadstat.read_sas7bcat(str(catalog), encoding=encoding)[1].value_labels
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError) as error:
        raise FoldwiseError(
            f"The file is damaged ({error}). Save it again, or set data.encoding to its encoding."
        ) from error
    table = read_frame(frame)
    for position, name in enumerate(table.names):
        if named := labels.get(about.variable_to_label.get(name)):
            table.value_labels[position] = {spell(code): label for code, label in named.items()}
    return table
