"""foldwise inspect"""

import json
from argparse import Namespace
from pathlib import Path

from foldwise.cli.display import number, show_table
from foldwise.config.reading import reading_options
from foldwise.schema.load import inspect_table


def main(arguments: Namespace) -> None:
    flags = {key: getattr(arguments, key) for key in ("target", "group", "time", "drop")}
    options = reading_options(arguments.overrides, **flags)
    found = inspect_table(Path(arguments.path), options)
    if arguments.json:
        print(json.dumps(found, indent=2, ensure_ascii=False))
        return
    print(f"{found['rows']:,} rows, {len(found['columns']):,} columns\n")
    show_table(
        ["column", "type", "missing", "distinct", "mean", "role"],
        (
            [
                *(column[key] for key in ("name", "type", "missing", "distinct")),
                number(column.get("mean")),
                ": ".join(filter(None, [column["role"], column["reason"]])),
            ]
            for column in found["columns"]
        ),
        right=(2, 3, 4),
    )
    print("", *found["notes"], sep="\n")
