"""Read and type the table, set aside the test rows and fix the folds."""

from pathlib import Path

import pandas as pd

from foldwise.core.errors import FoldwiseError
from foldwise.io.cells import counted
from foldwise.resampling.given import given_splits
from foldwise.resampling.splits import make_splits
from foldwise.schema.builtin import builtin
from foldwise.schema.inference import listed
from foldwise.schema.load import load_dataset
from foldwise.schema.python_labels import python_labels
from foldwise.stages.context import Study
from foldwise.store.manifest import recording
from foldwise.store.result import Preparation
from foldwise.store.studies import hash_dataset, write_prepared


def prepare(study: Study, earlier: Path, draft: Path) -> None:
    settings = study.settings
    source, description = _source(study)
    dataset = load_dataset(source, settings.data)
    if study.given.cv is None:
        splits = make_splits(dataset, settings.validation, settings.seed)
    else:
        splits = given_splits(study.given.cv, dataset)
    preparation = Preparation(
        source=description,
        data_hash=hash_dataset(dataset),
        table=dataset.schema,
        splits=splits,
        labels=python_labels(dataset.schema, study.frame),
    )
    study.listener.say(
        f"{description}: {len(dataset.y):,} rows and {counted(dataset.X.shape[1], 'feature')} "
        f"to predict “{dataset.schema.target}” from."
    )
    for note in (*dataset.schema.notes, *preparation.splits.notes):
        study.listener.say(f"  {note}")
    columns = dataset.schema.columns
    for reason in dict.fromkeys(one.reason for one in columns if one.role == "left out"):
        names = [one.name for one in columns if one.role == "left out" and one.reason == reason]
        study.listener.say(f"  Left out {listed(names)}: {reason}.")
    with recording(draft, "prepare"):
        write_prepared(draft, dataset, preparation)


def _source(study: Study) -> tuple[Path | pd.DataFrame, str]:
    data = study.settings.data
    if study.frame is not None:
        return study.frame, "a data frame"
    if data.path:
        return Path(data.path).expanduser(), Path(data.path).name
    if not data.builtin:
        raise FoldwiseError("No table is named. Set data.path=FILE and data.target=COLUMN.")
    table = builtin(data.builtin)
    return table.source(), table.description
