"""Every form of a file gives the same table, or a message that names the cause."""

import csv
import gzip
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldwise.core.errors import FoldwiseError
from foldwise.io import delimited, limits, sources
from foldwise.io.options import DataOptions
from foldwise.schema.load import inspect_table, load_dataset
from foldwise.schema.rows import read_rows

CLEAN = "x,city,y\n1.5,Köln,no\n-2,Orléans,yes\n,Köln,no\n1200.25,Orléans,yes\n"
TABLE = pd.read_csv(io.StringIO(CLEAN))
Y = DataOptions(target="y")
FORMS = {
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "gzip": gzip.compress(CLEAN.encode()),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Sales, by city\n\n" + CLEAN,
    "padded title": "Sales,,\n,,\n" + CLEAN + ",,\n,,\n",
    "units": CLEAN.replace("y\n", "y\nkg,,\n", 1),
    "totals": CLEAN.replace("\n", "\nr,").removesuffix("r,").join(["id,", "Total,1199.75,,\n"]),
    "padding": CLEAN.replace(",", " , ").replace("\nK", "\n\nK"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "spaces": CLEAN.replace("\n,", "\n?,").replace(",", "   "),
    "saved index": TABLE.to_csv(),
    "row names of R": TABLE.to_csv(sep="\t", index_label=False),
    "parquet": TABLE.to_parquet(),
    "arff": "% note\n@relation r\n@attribute x real\n@attribute 'city' {Köln,Orléans}\n"
    "@attribute y {no,yes}\n@data\n{0 1.5}\n-2,'Orléans',yes\n?,Köln,no\n1200.25, Orléans, yes\n",
}


def saved(folder, content):
    path = folder / "table.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def check_is_table(dataset):
    pd.testing.assert_frame_equal(dataset.X, TABLE[["x", "city"]].astype({"city": "category"}))
    assert dataset.y.tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_table(tmp_path, form):
    path = saved(tmp_path, FORMS[form])
    dataset = load_dataset(path, Y)
    check_is_table(dataset)
    [rows] = read_rows(path, load_dataset(TABLE, Y).schema)
    pd.testing.assert_frame_equal(rows.X, dataset.X)


def test_the_sheet_with_the_target_is_read_unless_another_is_named(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"a": [1], "b": [2]}).to_excel(book, sheet_name="About", index=False)
        TABLE.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    check_is_table(load_dataset(path, Y))
    assert inspect_table(path, DataOptions(sheet="about"))["rows"] == 1
    with pytest.raises(FoldwiseError, match="Did you mean 'Data'"):
        inspect_table(path, DataOptions(sheet="Dta"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("x,y\n", "no rows"),
        (np.random.default_rng(0).bytes(4000), "binary"),
        (gzip.compress(CLEAN.encode())[:-12], "cannot be read"),
        (TABLE.to_parquet()[:-20], "damaged"),
        (b"PK\x03\x04 and no more", "not a workbook"),
        ('[{"x": 1}]', "JSON"),
        (CLEAN + "1,2\n" + CLEAN[9:], "Line 6 has 2 cells"),
        (CLEAN + '1,Köln,"no\n' + CLEAN[9:], "line 6 is never closed"),
        (CLEAN.replace("yes", "no"), "only one class"),
        (CLEAN.replace("-2", "inf"), "'x' is infinite in row 2"),
        (CLEAN.replace("-2", "two"), "'two' in row 2"),
        (CLEAN.replace("yes", "NA", 1), "'NA' in row 2 could be a class"),
        ("x,y\n1,a\n5,b\n", "too few rows"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_bad_input_names_the_file_and_the_cause(tmp_path, content, message):
    with pytest.raises(FoldwiseError, match=rf"table\.csv: .*{message}"):
        load_dataset(saved(tmp_path, content), Y)


@pytest.mark.parametrize("what", limits.LIMITS)
def test_limits(tmp_path, monkeypatch, what):
    monkeypatch.setitem(limits.LIMITS, what, 2)
    with pytest.raises(FoldwiseError, match=f"limit of 2 {what}"):
        load_dataset(saved(tmp_path, CLEAN), Y)


@settings(max_examples=120)
@given(
    seed=st.integers(0, 10**6),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    grouped=st.booleans(),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gbk"]),
    missing=st.sampled_from(["", "?", "NA"]),
    awkward=st.sampled_from(["a,b;c", 'say "hi"', "two\nlines", "NA"]),
    block=st.sampled_from([200, 1 << 20]),
    smallest=st.sampled_from([0, 1 << 20]),
)
def test_random_tables_in_random_dialects_read_back_equal(
    tmp_path_factory,
    seed,
    separator,
    decimal,
    grouped,
    quoting,
    newline,
    encoding,
    missing,
    awkward,
    block,
    smallest,
):
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(20, 300))
    table = pd.DataFrame(
        {
            "价格 (万元)": np.where(
                rng.random(rows) < 0.1, np.nan, rng.normal(0, 3e3, rows).round(2)
            ),
            "a,b": rng.integers(0, 9, rows).astype(float),
            "${oc.env:HOME}": pd.Categorical(rng.choice(["北京", "上海", awkward], rows)),
        }
    )
    y = rng.permutation(rows) % 2
    marks = str.maketrans(".,", ".," if decimal == "." else ",.")
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=newline)
    writer.writerow([*table, "y"])
    for (price, count, label), outcome in zip(table.to_numpy(), y, strict=True):
        spelt = format(price, ",.2f" if grouped else ".2f").translate(marks)
        writer.writerow([missing if np.isnan(price) else spelt, int(count), label, outcome])
    path = saved(tmp_path_factory.getbasetemp(), text.getvalue().encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_BYTES", block)
        patch.setattr(sources, "SMALLEST_BYTES", smallest)
        dataset = load_dataset(path, Y)
        again = pd.concat([part.X for part in read_rows(path, dataset.schema, chunk_rows=50)])
    pd.testing.assert_frame_equal(dataset.X, table)
    pd.testing.assert_frame_equal(again.reset_index(drop=True).astype(table.dtypes), table)
    assert dataset.y.tolist() == y.tolist()
    assert dataset.schema.columns[0].parsing["convention"] == {".": "point", ",": "comma"}[decimal]


def test_late_surprises_in_a_large_file_are_not_missed(tmp_path):
    text = "x,city,y\n" + "1.5,Bonn,no\n2,Rome,yes\n" * 100_000
    late = load_dataset(saved(tmp_path, (text + '"1,200.5",Orléans,no\n').encode("cp1252")), Y)
    assert late.X.iloc[-1].tolist() == [1200.5, "Orléans"]
    with pytest.raises(FoldwiseError, match="'oops' in row 200001"):
        load_dataset(saved(tmp_path, text + "oops,Bonn,no\n"), Y)


@pytest.mark.parametrize(
    ("file", "target", "task", "shape", "missing"),
    [
        ("exam/ex2data1.txt", "3", "classification", (100, 2), 0),
        ("counts/quine.csv", "Days", "count", (146, 4), 0),
        ("tables/titanic_train.csv", " survived", "classification", (891, 7), 179),
        ("tables/Telco-Customer-Churn.csv", "Churn", "classification", (7043, 19), 11),
        ("tables/bank.csv", "y", "classification", (4521, 16), 0),
        ("tables/winequality-red.csv", "quality", "classification", (1599, 11), 0),
        ("tables/auto-mpg.data", "1", "regression", (398, 7), 6),
        ("tables/watermelon_3_gbk.csv", "好瓜", "classification", (17, 8), 0),
        ("tables/ENB2012_data.xlsx", "Y1", "regression", (768, 9), 0),
        ("trees/golf_numeric.csv", "Decision", "classification", (14, 4), 0),
        ("trees/watermelon_2.0a_missing.csv", "好瓜", "classification", (17, 6), 13),
    ],
)
def test_published_tables(reference, file, target, task, shape, missing):
    dataset = load_dataset(reference / file, DataOptions(target=target))
    assert (dataset.schema.task, dataset.X.shape) == (task, shape)
    assert dataset.X.isna().sum().sum() == missing
    [rows] = read_rows(reference / file, dataset.schema)
    pd.testing.assert_frame_equal(rows.X, dataset.X)


def test_reading_does_not_import_scikit_learn():
    code = "import sys, foldwise.schema.load, foldwise.io.write; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
