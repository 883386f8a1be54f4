"""Every form of a file gives the same table, or a message that names the cause."""

import csv
import gzip
import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import dump_svmlight_file
from support import ROOT

from foldwise.core.errors import FoldwiseError
from foldwise.io import decoding, delimited, limits, sources
from foldwise.io.frames import as_frame
from foldwise.io.options import DataOptions
from foldwise.schema.load import inspect_table, load_dataset
from foldwise.schema.rows import read_rows

CLEAN = "x,city,y\n1.5,Köln,no\n-2,Orléans,yes\n,Köln,no\n1200.25,Orléans,yes\n"
TABLE = pd.read_csv(io.StringIO(CLEAN))
Y = DataOptions(target="y")
MISJUDGED = pytest.mark.xfail(strict=True, reason="the detector needs more or longer words")


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def written(write, **settings):
    stream = io.BytesIO()
    write(stream, **settings)
    return stream.getvalue()


HEAD, *LINES = CLEAN.splitlines(keepends=True)
FORMS = {
    "zip": zipped({"data/": "", "data/t.csv": CLEAN, "__MACOSX/._t.csv": "x", "README.txt": "x"}),
    "zipped parquet": zipped({"t.parquet": TABLE.to_parquet()}),
    "zipped workbook": zipped({"t.xlsx": written(TABLE.to_excel, index=False)}),
    "json with described columns": json.dumps(
        {
            "columns": [{"name": name} for name in TABLE],
            "rows": json.loads(TABLE.to_json(orient="values")),
        }
    ),
    "feather": written(pl.from_pandas(TABLE).cast({"city": pl.Categorical}).write_ipc),
    "stata": written(TABLE.to_stata, write_index=False, version=118),
    "old stata": written(TABLE.to_stata, write_index=False, version=114),
    **{
        f"json {way}": TABLE.to_json(orient=way) for way in ("records", "columns", "split", "index")
    },
    "json table": TABLE.to_json(orient="table", index=False),
    "json from a service": json.dumps(
        {
            "links": [{"rel": "self"}],
            "result": {
                "fields": [{"id": "x"}],
                "rows": json.loads(TABLE.to_json(orient="records")),
            },
        }
    ),
    "data logger": f"TOA5,CR1000,1,2,3,4\n{HEAD}Deg C,site,flag\nAvg,Smp,Smp\n{''.join(LINES)}",
    "json lines": TABLE.to_json(orient="records", lines=True, force_ascii=False),
    "single quotes": TABLE.to_csv(index=False, quotechar="'", quoting=csv.QUOTE_NONNUMERIC),
    "row names of R, commas": TABLE.set_axis([*"1234"]).to_csv(index_label=False),
    "row names of R, words": TABLE.set_axis([*"dbca"]).to_csv(index_label=False, sep=";"),
    "files joined": "".join([HEAD, *LINES[:2], "\ufeff", HEAD, *LINES[2:]]),
    "sections": "".join(["North\n", HEAD, *LINES[:2], "\nSouth\n", HEAD, *LINES[2:]]),
    "code fence": f"```csv\n{CLEAN}```\n",
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")},
    "utf-16-be": f"\ufeff{CLEAN}".encode("utf-16-be"),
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
        (CLEAN.encode("utf-16-le"), "data.encoding=utf-16-le"),
        (gzip.compress(CLEAN.encode())[:-12], "cannot be read"),
        (TABLE.to_parquet()[:-20], "damaged"),
        (b"PK\x03\x04 and no more", "cannot be read"),
        (b"\xd0\xcf\x11\xe0 and no more", "not a workbook"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "has 'a.csv', 'b.csv'"),
        (b"$FL2 and no more", "damaged"),
        ("1 1:2 2:3\n0 2:1 1:3\n", "LIBSVM"),
        ("x,y\n12,5,0\n7,5,1\n3,25,0\n9,5,1\n", "Line 2 has 3 cells"),
        ('[{"x": 1},]', "JSON.*line 1"),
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


@settings(max_examples=50)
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
        patch.setattr(sources, "LARGE_BYTES", smallest)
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


@pytest.mark.parametrize(
    ("encoding", "names", "labels"),
    [
        ("cp1252", "âge,région", ["Nord", "Île-de-France"]),
        ("cp1252", "größe,temp °C", ["München", "Köln"]),
        ("cp1252", "preço,cidade", ["São Paulo", "Brasília"]),
        ("cp1250", "długość,miasto", ["Łódź", "Gdańsk"]),
        ("cp1251", "возраст,пол", ["мужской", "женский"]),
        pytest.param("cp1250", "věk,město", ["Plzeň", "České Budějovice"], marks=MISJUDGED),
        ("cp1251", "возраст,пол", ["да", "нет"]),
        ("cp1253", "ηλικία,πόλη", ["Αθήνα", "Πάτρα"]),
        ("gbk", "年龄,性别", ["男", "女"]),
        ("gbk", "收入,是否流失", ["是", "否"]),
        ("gbk", "income,churn", ["是", "否"]),
        pytest.param("gbk", "a,b", ["好瓜", "坏瓜"], marks=MISJUDGED),
        ("cp932", "身長,体重", ["はい", "いいえ"]),
        ("cp932", "a,b", ["合格", "不合格"]),
        ("cp949", "온도,성별", ["남", "여"]),
        ("big5", "年齡,地區", ["台北", "高雄"]),
        ("cp932", "年齢,地域", ["東京", "大阪"]),
        ("cp949", "나이,지역", ["서울", "부산"]),
        ("utf-8", "BMI,ID3", ["+AGE-", "~{a~}"]),
    ],
)
def test_encodings_are_found_and_one_new_row_is_read_alike(tmp_path, encoding, names, labels):
    lines = [f"{names},y\n", *(f"{row}.5,{labels[row % 2]},{row % 3}\n" for row in range(30))]
    dataset = load_dataset(saved(tmp_path, "".join(lines).encode(encoding)), Y)
    assert list(dataset.X) == names.split(",")
    assert dataset.X.iloc[:2, 1].tolist() == labels
    [rows] = read_rows(saved(tmp_path, "".join(lines[:2]).encode(encoding)), dataset.schema)
    assert rows.X.iloc[0].tolist() == [0.5, labels[0]]


@pytest.mark.parametrize("rows", [30, 5000])
@pytest.mark.parametrize("cell", ["£{}", "€{}", "{}°", "{}°C", "{} µg", "{} m²"])
def test_numbers_with_a_sign_are_numbers_whatever_page_is_chosen(tmp_path, cell, rows):
    text = "x,y\n" + "".join(f"{cell.format(row + 0.5)},{row % 2}\n" for row in range(rows))
    dataset = load_dataset(path := saved(tmp_path, text.encode("cp1252")), Y)
    np.testing.assert_array_equal(dataset.X["x"], np.arange(rows) + 0.5)
    pd.testing.assert_frame_equal(next(read_rows(path, dataset.schema)).X, dataset.X)


def test_a_model_of_pounds_in_unicode_reads_them_in_a_long_western_file(tmp_path):
    text = "x,y\n" + "".join(f"£{row}.5,{row % 2}\n" for row in range(500))
    dataset = load_dataset(saved(tmp_path, text), Y)
    [rows] = read_rows(saved(tmp_path, text.encode("cp1252")), dataset.schema)
    pd.testing.assert_frame_equal(rows.X, dataset.X)


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels(tmp_path, write):
    codes = pd.DataFrame({"sex": [1, 2, 2, None], "pain": [1, 7, 4, 10], "y": [0, 1, 0, 1]})
    labels = {"sex": {1: "m", 2: "f"}, "pain": {1: "none", 10: "worst"}, "y": {0: "ok", 1: "ill"}}
    write(codes, path := tmp_path / "survey", variable_value_labels=labels)
    dataset = load_dataset(path, Y)
    assert dataset.X["sex"].tolist()[:3] == ["m", "f", "f"]
    assert dataset.X["pain"].tolist() == [1, 7, 4, 10]
    assert [dataset.schema.classes[code] for code in dataset.y] == ["ok", "ill"] * 2
    for source in (path, codes, dataset.X):
        pd.testing.assert_frame_equal(next(read_rows(source, dataset.schema)).X, dataset.X)
    as_codes = load_dataset(path, DataOptions(target="y", types={"sex": "number"}))
    assert as_codes.X["sex"].tolist()[:3] == [1, 2, 2]


def test_sas_transport(tmp_path):
    pyreadstat.write_xport(TABLE, path := tmp_path / "table")
    check_is_table(load_dataset(path, Y))


def test_libsvm_rows_may_leave_out_whole_columns(tmp_path):
    X, y = np.array([[0, 2.5, 1], [1.5, 0, 3], [4, 1, 0], [0, 0, 7]]), np.array([1, -1, 1, -1])
    dump_svmlight_file(X, y, str(path := tmp_path / "table"), zero_based=False, comment="made up")
    dataset = load_dataset(path, DataOptions(target="label"))
    np.testing.assert_array_equal(dataset.X, X)
    assert dataset.schema.classes == ["-1", "1"]
    [rows] = read_rows(saved(tmp_path, "0 1:5 2:6\n"), dataset.schema)
    assert rows.X.to_numpy().tolist() == [[5, 6, 0]]


@pytest.mark.parametrize(
    ("java", "spelt"),
    [
        ("yy/MM/dd", "%y/%m/%d"),
        ("MM.dd.yyyy HH:mm", "%m.%d.%Y %H:%M"),
        ("yyyyMMdd", "%Y%m%d"),
        ("yyyy-MM-dd'T'HH:mm:ss.SSSZ", "%Y-%m-%dT%H:%M:%S.000+0900"),
    ],
)
def test_arff_dates_are_read_as_declared(tmp_path, java, spelt):
    days = pd.to_datetime(["2001-02-03", "2004-05-06", "2007-08-09", "2010-11-12"])
    head = f'@relation r\n@attribute at date "{java}"\n@attribute y real\n@data\n?,7\n'
    text = head + "".join(f'"{day.strftime(spelt)}",{day.day}\n' for day in days)
    X = load_dataset(saved(tmp_path, text), Y).X[1:]
    assert X["at (month)"].tolist() == days.month.tolist()
    assert X["at (weekday)"].tolist() == (days.day_of_week + 1).tolist()
    with pytest.raises(FoldwiseError, match="'at' is not as declared"):
        load_dataset(saved(tmp_path, text + "soon,1\n"), Y)


def test_tables_in_memory_become_frames(tmp_path):
    polars = pl.from_pandas(TABLE).cast({"city": pl.Categorical})
    for table in (TABLE, polars, pa.table(TABLE), TABLE.to_records(index=False)):
        check_is_table(load_dataset(as_frame(table), Y))
    banded = pa.table(TABLE.assign(city=pd.cut([1, 9, 1, 9], 2)))
    assert load_dataset(as_frame(banded), Y).X["city"].cat.codes.tolist() == [0, 1, 0, 1]
    assert as_frame(np.eye(3)).shape == (3, 3)
    assert as_frame("table.csv") is as_frame(tmp_path) is None
    for other in (np.ones(3), polars["x"], polars.lazy(), pa.chunked_array([[1]]), None):
        with pytest.raises(FoldwiseError, match="is not a table"):
            as_frame(other)


ANSWERS = "".join(f"{900 - 7 * n},{n % 5},{n % 4},{['No', 'Yes'][n % 2]}\n" for n in range(12))


@pytest.mark.parametrize("sheet", [False, True])
@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Who,Age,Size,Again?\n,Response,Open-Ended Response,Response", "Who,Age,Size,Again?"),
        ("Who,Rate,,Again?\n,Food,Wine,Response", "Who,Food,Wine,Again?"),
        ("Who,Rate,,Again?\n,Food,Wine,", "Who,Food,Wine,Again?"),
        ("Q1,Q2,Q3,Q4\nWho are you?,Your age,Your size,Again?", "Q1,Q2,Q3,Q4"),
        (
            "Q1,Q2,Q3,Q4\nWho,Age,Size,Again?\n" + ",".join(['"{""ImportId"":""Q""}"'] * 4),
            "Q1,Q2,Q3,Q4",
        ),
        ("Who,Before,After,Again?\nid,mean,mean,answer", "Who,Before,After,Again?"),
        ("Before,,After,\nlow,high,low,y", "Before low,high,After low,y"),
    ],
)
def test_headers_of_several_lines(tmp_path, header, names, sheet):
    text, names = f"{header}\n{ANSWERS}", names.split(",")
    cells = pd.DataFrame(csv.reader(io.StringIO(text)))
    path = saved(tmp_path, written(cells.to_excel, header=False, index=False) if sheet else text)
    for options in (DataOptions(), DataOptions(target=names[-1])):
        found = inspect_table(path, options)
        assert [column["name"] for column in found["columns"]] == names
        assert [column["distinct"] for column in found["columns"]] == [12, 5, 4, 2]
    dataset = load_dataset(path, options)
    pd.testing.assert_frame_equal(next(read_rows(path, dataset.schema)).X, dataset.X)


@pytest.mark.parametrize(
    "text",
    [
        "A,B\nA,B\nB,A\nA,A\nA,B\nB,B\n",
        "0,1,2\n5,1,7\n0,1,2\n3,4,2\n9,8,7\n4,4,4\n",
        "arm,B\n,Response\nx,None\ny,Response\nx,None\ny,None\n",
    ],
)
def test_data_that_looks_like_a_header_stays(tmp_path, text):
    options = DataOptions(header=True)
    assert inspect_table(saved(tmp_path, text), options)["rows"] == 5


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_header_that_comes_again_in_a_large_file(tmp_path, monkeypatch, newline):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 300)
    monkeypatch.setattr(sources, "LARGE_BYTES", 0)
    part = "x,y\n" + "".join(f"{row}.5,{row % 2}\n" for row in range(150))
    dataset = load_dataset(saved(tmp_path, (part * 3).replace("\n", newline)), Y)
    assert dataset.X["x"].tolist() == [row + 0.5 for row in range(150)] * 3


def test_reading_does_not_import_scikit_learn():
    code = "import sys, foldwise.schema.load, foldwise.io.write; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_french_file_with_few_words(tmp_path):
    text = (ROOT / "data/iris.csv").read_text("utf-8").replace("setosa", "à pétales hérissés")
    path = saved(tmp_path, text.replace("species", "y").encode("cp1252"))
    assert "à pétales hérissés" in load_dataset(path, Y).schema.classes


@pytest.mark.parametrize(
    "word",
    [
        "âge",
        "Hélène",
        "forêt",
        "Größe",
        "año",
        "Ávila",
        "ações",
        "città",
        "Ærø",
        "ålder",
        "£",
        "€",
        "°C",
        "m²",
        "it’s",
        "“ok”",
        "10–20",
    ],
)
def test_one_western_word_is_enough(word):
    for text in (f"{word},y\n" + "1.5,0\n" * 30, "x,y\n" + f"{word},1\nother,0\n" * 30):
        assert decoding.find_encoding(io.BytesIO(text.encode("cp1252")), None, ()) == "cp1252"


@pytest.mark.xfail(strict=True, reason="the detector is misled by a sign that fills a column")
@pytest.mark.parametrize("cell", ["£{}", "{} µg", "{} cœur élevé"])
def test_a_long_western_file_keeps_its_letters(cell):
    text = "x,y\r\n" + "".join(f"{cell.format(row)},{row % 2}\r\n" for row in range(5000))
    assert decoding.find_encoding(io.BytesIO(text.encode("cp1252")), None, ()) == "cp1252"


def test_the_note_shows_the_letters_that_the_encoding_gives(tmp_path):
    notes = load_dataset(saved(tmp_path, CLEAN.encode("cp1252")), Y).schema.notes
    assert notes[0].startswith("Read as cp1252, which gives 'Köln', 'Orléans'. ")


def test_the_first_accent_may_come_very_late():
    data = b"x,y\n" + b"Bonn,1\n" * 2_000_000 + "Orléans,0\n".encode("cp1252")
    assert decoding.find_encoding(io.BytesIO(data), None, ()) == "cp1252"


@pytest.mark.parametrize("encoding", ["cp850", "mac-roman"])
def test_another_encoding_is_set_once_for_training(tmp_path, encoding):
    path = saved(tmp_path, CLEAN.encode(encoding))
    check_is_table(dataset := load_dataset(path, DataOptions(target="y", encoding=encoding)))
    pd.testing.assert_frame_equal(next(read_rows(path, dataset.schema)).X, dataset.X)
