"""Tables that are easy to misread without a word, and the remedies that messages offer."""

import dataclasses
import re
import shlex
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from foldwise.config.reading import reading_options
from foldwise.core.errors import FoldwiseError
from foldwise.io.options import DataOptions
from foldwise.schema.inference import infer_schema
from foldwise.schema.labels import LOST_IN_PANDAS
from foldwise.schema.load import inspect_table, load_dataset
from foldwise.schema.rows import read_rows
from foldwise.store.migrations import format_1_records
from foldwise.workflow.ranges import Ranges

TABLES = Path(__file__).parents[1] / "fixtures" / "tables"
Y = DataOptions(target="y")
ROWS = np.arange(60)
LEVELS = (20 + 10 * np.sin(ROWS)).round(1)


def table(x, name="x"):
    rows = np.arange(len(x))
    return pd.DataFrame({name: x, "z": np.sin(rows), "y": rows >= len(x) / 2})


def load(x, name="x", **settings):
    return load_dataset(table(x, name), DataOptions(target="y", **settings))


def new(schema, cells, name="x"):
    return next(read_rows(pd.DataFrame({name: cells, "z": 0}), schema)).X


def of_format_1(schema):
    """The schema without the keys that format 1 did not have."""
    known = {"convention", "unit", "grouped", "codes", "levels", "parts"}
    columns = [
        dataclasses.replace(column, parsing={k: v for k, v in column.parsing.items() if k in known})
        for column in schema.columns
    ]
    reading = {key: schema.reading[key] for key in ("header", "separator", "missing", "labels")}
    return dataclasses.replace(
        schema, columns=columns, **format_1_records.schema({"reading": reading})
    )


@pytest.mark.parametrize(
    ("file", "target", "rows", "first", "classes"),
    [
        ("flag-with-blanks", "y", 40, {"ticked": 0, "z": -0.11}, []),
        ("year-as-id", "yield", 40, {"rain": 0.19, "year": 1980}, []),
        ("survey-response-row", "Do you cycle?", 40, {"Do you swim?": "Yes"}, ["No", "Yes"]),
        ("survey-grid", "Gender", 40, {"Apple": 3, "Fig": 2}, ["Female", "Male"]),
        ("survey-three-lines", "Q3", 40, {"Q1": 40, "Q2": 2}, ["No", "Yes"]),
        ("survey-three-lines", "Would you return?", 40, {"Your age": 40}, ["No", "Yes"]),
        ("sentinel", "y", 74, {"x": np.nan}, []),
        ("clock-and-duration", "y", 40, {"leaves": 23 + 31 / 60, "flight": 3.6}, []),
        ("timestamps", "y", 30, {"dashed (weekday)": 5, "forms (hour)": 12 + 1 / 3}, []),
        ("timestamps", "y", 30, {"named_zone (month)": 6, "compact (hour)": 12 + 1 / 3}, []),
        ("suffix-k", "y", 40, {"followers": 76}, []),
        ("labels-with-digits", "y", 100, {"kitchens": "1 Kitchen"}, []),
        ("units-bare-zero", "sold", 100, {"power": 128}, ["0", "1"]),
        ("r-row-names", "y", 30, {"a": -0.13, "b": 0.28}, ["0", "1"]),
        ("repeated-header", "fire", 40, {"wind": 1.64}, ["No", "Yes"]),
        ("single-quotes", "y", 40, {"age": "50-59"}, ["sick", "well"]),
        ("encoding-cp1251", "возраст", 20, {"город": "Казань"}, None),
        ("encoding-cp1250", "długość", 20, {"miasto": "Łódź"}, None),
        ("encoding-big5", "年齡", 20, {"地區": "高雄"}, None),
        ("encoding-cp932", "年齢", 20, {"地域": "東京"}, None),
    ],
)
def test_saved_tables(file, target, rows, first, classes):
    path = TABLES / f"{file}.csv"
    dataset = load_dataset(path, DataOptions(target=target))
    assert len(dataset.y) == rows
    assert dataset.X.iloc[0][list(first)].to_dict() == pytest.approx(first, nan_ok=True)
    assert classes in (None, dataset.schema.classes)
    [again] = read_rows(path, dataset.schema)
    pd.testing.assert_frame_equal(again.X.iloc[dataset.rows - 1].reset_index(drop=True), dataset.X)


@pytest.mark.parametrize(
    ("name", "x", "kept"),
    [
        ("year", ROWS + 1, True),
        ("Saison", ROWS + 1950, True),
        ("dose_mg", ROWS, True),
        ("nitrogen", ROWS * 5, True),
        ("setting", ROWS + 18, True),
        ("load", [f"{row} kg" for row in ROWS], True),
        ("flower", ROWS + 1, False),
        ("flower", ROWS + 1001, False),
        ("flower", ROWS + 40_001, False),
        ("patient", ROWS + 2001, False),
        ("Sample No", ROWS + 21, False),
        ("day_id", ROWS, False),
        *(
            (name, ROWS**3 + 10_000, False)
            for name in ("custid", "EmpNo", "SKU", "Invoice", "docno")
        ),
        ("acctno", ROWS**5 % 99_991, False),
        ("Amount paid", ROWS**3 + 10_000, True),
        ("lipid", ROWS**5 % 99_991, True),
        ("Invoice", ROWS**5 % 99_991, True),
    ],
)
def test_quantities_stay_and_ids_sorted_by_the_label_go(name, x, kept):
    assert list(load(x, name).X) == [name] * kept + ["z"]


def test_ranks_stay_and_ids_with_a_letter_go():
    ranks = {name: np.random.default_rng(seed).permutation(60) for seed, name in enumerate("abc")}
    frame = table([*map(str, ROWS[1:]), "15A"], "ID").assign(**ranks)
    assert list(load_dataset(frame, Y).X) == ["z", "a", "b", "c"]


def test_a_box_that_is_ticked_or_blank():
    dataset = load(["3", "", "NA", "3"] * 5)
    assert dataset.X["x"].tolist() == [3, 0, 0, 3] * 5
    assert new(dataset.schema, [None, 0, 3])["x"].tolist() == [0, 0, 3]
    assert "x" not in load([2020] * 59 + [None]).X


@pytest.mark.parametrize(
    ("x", "codes"),
    [
        ([-999, *LEVELS], [-999]),
        ([-99.9, -99.9, *(LEVELS - 20)], [-99.9]),
        ([-9999, -9999, 9999, 9999, *LEVELS], [-9999, 9999]),
        ([98, 98, 99, 99, *(ROWS % 5 + 1)], [98, 99]),
        ([-9, -9, *(ROWS % 5 + 1)], [-9]),
        *(([code, code, *LEVELS], [code]) for code in (-7999, 6999, -127, 65535, -32767)),
        ([-127, -127, *(LEVELS * 3 - 130)], []),
        ([-200, -200, *(LEVELS * 20 - 400)], []),
        ([-200, -200, *(ROWS * 31.5 + 600)], [-200]),
        ([*[-200] * 40, *(ROWS * 31.5)], []),
        ([-100, -100, *LEVELS], []),
        ([-1, -1, *LEVELS], []),
        ([99, 99, *(LEVELS * 3)], []),
        ([99999, 99999, *(ROWS * 700)], []),
        ([199, 299, 999] * 20, []),
        ([0, 10, 99] * 20, []),
    ],
)
def test_only_customary_codes_far_from_the_values_are_gaps(x, codes):
    dataset, expected = load(x, features=["x"]), np.where(np.isin(x, codes), np.nan, x)
    np.testing.assert_array_equal(dataset.X["x"], expected)
    np.testing.assert_array_equal(new(dataset.schema, x)["x"], expected)
    np.testing.assert_array_equal(new(of_format_1(dataset.schema), x)["x"], x)


def test_a_code_that_is_sure_in_one_column_counts_in_a_wider_one():
    frame = table([-200, -200, *LEVELS]).assign(z=[-200, *(ROWS * 31.5), 7])
    assert load_dataset(frame, Y).X.isna().sum().tolist() == [2, 1]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["76", "8.2k", "1.5M", "-2bn"], [76, 8200, 1.5e6, -2e9]),
        (["$950", "$1.2m", "$3 million", "$4K"], [950, 1.2e6, 3e6, 4000]),
        (["1,2k views", "950 views", "0", "1 view"], [1200, 950, 0, 1]),
        (["2h30", "1 Hour 15 Minutes", "3 hr. and 6 min.", "4h"], [2.5, 1.25, 3.1, 4]),
        (["12m", "3m", "0", "4.5m"], [12, 3, 0, 4.5]),
        (["1 year", "2 years", "15 years", "7 years"], [1, 2, 15, 7]),
        (["11:30 PM", "12:15 am", "9:00 a.m.", "NA"], [23.5, 0.25, 9, np.nan]),
        (["1 hr 30 mins", "45m", "2 days", "PT1H15M"], [1.5, 0.75, 48, 1.25]),
        (["1 day, 2:00:00", "2:30:00", "0", "-1 days +23:00:00"], [26, 2.5, 0, -1]),
        (["59:30", "1:02:10", "48:00", "3:05"], [3570, 3730, 2880, 185]),
        (["1:23.4", "0:59.9", "2:00.0", "1:01.5"], [83.4, 59.9, 120, 61.5]),
    ],
)
def test_magnitudes_units_and_times(cells, values):
    dataset = load(cells)
    np.testing.assert_allclose(dataset.X["x"], values, rtol=1e-15)
    for cell, value in zip(cells, values, strict=True):
        np.testing.assert_allclose(new(dataset.schema, [cell])["x"], [value], rtol=1e-15)


def test_a_letter_is_a_magnitude_only_in_the_company_of_others():
    assert load(["950 K", "1.2 M", "76", "3 K"]).X["x"].tolist() == [950e3, 1.2e6, 76, 3000]
    assert load(["950k", "1.2m", "76", "3k"]).X["x"].tolist() == [950e3, 1.2e6, 76, 3000]
    for cells in (["5k", "800m", "10k", "3k"], ["7", "12B", "31", "4"]):
        with pytest.raises(FoldwiseError, match="in row 2"):
            load(cells)


@pytest.mark.parametrize(
    "cell", ["9" * 200_000 + " a", "2021-03-03 10:11" + " " * 200_000 + "!"], ids=len
)
def test_a_very_long_cell_is_a_stray(cell):
    usual = "1.5" if cell[0] == "9" else "2021-03-04"
    with pytest.raises(FoldwiseError, match="in row 5"):
        load([usual] * 4 + [cell])


def test_stored_durations_are_read_as_typed_ones_were():
    schema = load(["1h 30m", "2h", "3h 6m", "5h"]).schema
    np.testing.assert_array_equal(new(schema, [timedelta(minutes=45), None])["x"], [0.75, np.nan])
    with pytest.raises(FoldwiseError, match="in row 1"):
        new(schema, [2700.0])
    stored = load(pd.to_timedelta(["1h 30m", "2h", "3h 6m", "5h"])).schema
    assert new(stored, ["0 days 00:45:00"])["x"][0] == new(stored, [timedelta(0, 2700)])["x"][0]


@pytest.mark.parametrize(("cell", "dash"), [(" ${:.2f} ", " $-   "), ("{:.2f} €", " -   € ")])
def test_an_accountants_dash_is_zero(cell, dash):
    dataset = load([dash, *map(cell.format, LEVELS)])
    np.testing.assert_array_equal(dataset.X["x"], [0, *LEVELS])
    assert new(dataset.schema, [dash])["x"][0] == 0
    assert np.isnan(new(of_format_1(dataset.schema), ["$ -"])["x"][0])


def test_infinity_can_be_marked_missing_or_dropped():
    assert load([np.inf, *LEVELS], missing=["x:Inf"]).X["x"].isna().sum() == 1
    assert list(load([np.inf, *ROWS % 7], drop=["x"]).X) == ["z"]


@pytest.mark.parametrize(
    "cells",
    [
        ["1 bath"] * 40 + ["2 baths"] * 19 + ["shared"],
        ["0", "1", "2"] * 19 + ["3+"] * 2,
        ["08:00", "20:00"] * 30,
        ["<=50K", ">50K"] * 30,
        ["2D", "3D"] * 30,
        ["1M", "3M", "12M"] * 20,
        ["1935-", "1940-"] * 30,
        ["2001-02", "2002-03", "2010-11"] * 20,
    ],
)
def test_labels_with_digits_are_labels(cells):
    assert load(cells).X["x"].tolist() == cells


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M:%S-07:00",
        "%Y-%m-%dT%H:%M+0930",
        "%Y-%m-%d_%H-%M-%S",
        "%Y-%m-%d-%H.%M.%S.000000",
        "%Y%m%dT%H%M%SZ",
        "%Y%m%dT%H%M",
        "%d/%b/%Y:%H:%M:%S -0700",
        "%d%b%Y:%H:%M:%S",
        "%a %b %d %H:%M:%S PDT %Y",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%a %b %d %Y %H:%M:%S GMT+0200 (Central European Summer Time)",
        "%B %d, %Y at %I %p",
        "%m/%d/%Y %H:%M America/New_York",
    ],
)
def test_timestamps_keep_their_own_clock(spelling):
    dates = pd.date_range("2023-12-25", periods=30, freq="131h")
    pd.testing.assert_frame_equal(load(dates.strftime(spelling)).X, load(dates).X)


@pytest.mark.parametrize("spelling", ["%Y Q%q", "%YQ%q", "%Y-Q%q", "Q%q %Y"])
def test_a_quarter_is_its_first_day(spelling):
    quarters = pd.period_range("1981", periods=30, freq="Q")
    pd.testing.assert_frame_equal(load(quarters.strftime(spelling)).X, load(quarters.start_time).X)


def test_serial_numbers_are_dates_unless_named_as_something_else():
    days = ROWS**2 % 701
    dates = pd.Timestamp("2023-01-01") + pd.to_timedelta(days, "D")
    for name in ("Sale date", "visit", "day"):
        dataset = load(days + 44_927, name)
        pd.testing.assert_frame_equal(dataset.X, load(dates, name).X)
        assert f"spreadsheet's dates in {name!r}" in " ".join(dataset.schema.notes)
    for name in ("price", "Salary", "zipcode"):
        assert name in load(days + 44_927, name).X
    assert "x" in load(days + 44_927.25).X
    assert "x" in load(days + 44_927, types={"x": "number"}).X
    assert "date" in load(days + 23_011, "date").X
    assert load_dataset(table(LEVELS).assign(y=days + 44_927), Y).y.min() == 44_927


@pytest.mark.parametrize("unit", ["s", "ms"])
def test_unix_times_are_dates_where_dates_are_expected(unit):
    dates = pd.date_range("2023-12-25", periods=30, freq="131h")
    dataset, counts = load(dates), dates.as_unit(unit).astype("int64")
    pd.testing.assert_frame_equal(load(counts, types={"x": "date"}).X, dataset.X)
    pd.testing.assert_frame_equal(new(dataset.schema, counts), dataset.X.assign(z=0.0))


def test_rows_in_utc_are_refused_by_a_model_of_local_hours():
    dates = pd.date_range("2023-01-01", periods=30, freq="131h", tz="UTC")
    pacific, london = (load(dates.tz_convert(z)) for z in ("America/Los_Angeles", "Europe/London"))
    for cells in (dates, dates.strftime("%Y-%m-%dT%H:%M:%SZ")):
        with pytest.raises(FoldwiseError, match="in UTC in row 1"):
            new(pacific.schema, cells)
    naive = dates.tz_convert("America/Los_Angeles").tz_localize(None)
    assert new(pacific.schema, naive)["x (hour)"].equals(pacific.X["x (hour)"])
    assert new(london.schema, dates[:1])["x (hour)"][0] == 0


def test_zones_in_new_rows():
    friday = ["2023-06-09 20:00:00-07:00"]
    dates = pd.date_range("2023-01-01", periods=30, freq="131h")
    local, utc = load(dates).schema, load(dates.tz_localize("UTC")).schema
    for cells in (friday, pd.to_datetime(friday), ["6/9/2023 8:00 PM GMT-7", "6/30/2023"]):
        for schema, expected in [(local, [5, 20]), (utc, [6, 3]), (of_format_1(local), [6, 3])]:
            assert new(schema, cells).loc[0, ["x (weekday)", "x (hour)"]].tolist() == expected
    zoned = table(["2024-01-01 09:00+09:00", "2024-01-01 01:00+00:00"])
    assert np.diff(infer_schema(zoned, Y).columns[0].instants) * 24 == pytest.approx([1])


def trained_on_file(folder, cells):
    table(cells).to_csv(folder / "t.csv", index=False)
    return load_dataset(folder / "t.csv", Y), pd.read_csv(folder / "t.csv")


@pytest.mark.parametrize("label", sorted(LOST_IN_PANDAS))
def test_a_label_that_pandas_loses_is_put_back(tmp_path, label):
    dataset, frame = trained_on_file(tmp_path, [label, "small", "large"] * 3)
    assert frame["x"].isna().sum() == 3
    pd.testing.assert_frame_equal(next(read_rows(frame, dataset.schema)).X, dataset.X)
    assert new(dataset.schema, [np.nan])["x"].tolist() == [label]
    assert new(dataset.schema, [label, None])["x"].isna().tolist() == [False, True]
    assert new(of_format_1(dataset.schema), [np.nan])["x"].isna().all()
    from_frame = load_dataset(frame, Y)
    again = next(read_rows(tmp_path / "t.csv", from_frame.schema)).X
    pd.testing.assert_frame_equal(again, from_frame.X)


@pytest.mark.parametrize("other", ["NA", ""])
def test_a_lost_label_that_has_two_readings_is_refused(tmp_path, other):
    dataset, frame = trained_on_file(tmp_path, ["None", other, "large"] * 3)
    with pytest.raises(FoldwiseError, match="keep_default_na=False"):
        next(read_rows(frame, dataset.schema))
    kept = pd.read_csv(tmp_path / "t.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(next(read_rows(kept, dataset.schema)).X, dataset.X)


def test_a_label_that_pandas_lost_in_a_file_is_flagged(tmp_path):
    dataset, frame = trained_on_file(tmp_path, ["None", "small", "large"] * 3)
    frame.to_parquet(tmp_path / "saved.parquet")
    [rows] = read_rows(tmp_path / "saved.parquet", dataset.schema)
    flags = Ranges.learn(dataset.X, dataset.schema).warnings(rows.X)
    assert flags.tolist() == ["x is empty, and may be a None that pandas lost", "", ""] * 3


def test_format_1_reads_money_and_headers_as_it_did(tmp_path):
    assert new(of_format_1(load(["$5", "$7.5"] * 2).schema), ["$1.2m"])["x"][0] == 1.2
    dataset, _ = trained_on_file(tmp_path, ["'a'", "b'"] * 2)
    (tmp_path / "new.csv").write_text("x,z\n'c',1\n")
    [rows] = read_rows(tmp_path / "new.csv", of_format_1(dataset.schema))
    assert rows.X["x"].tolist() == ["'c'"]


def remedies(message):
    """The settings that a message offers, as a shell would pass them on."""
    offered = re.findall(r"'data\.\S+=\[.*?\]'|data\.types\.\w+=\w+", message)
    return {word.split("=")[0].split(".")[1]: word for word in shlex.split(" ".join(offered))}


def refusal(source, overrides=()):
    with pytest.raises(FoldwiseError) as caught:
        load_dataset(source, reading_options(overrides, target="y"))
    return remedies(str(caught.value))


@pytest.mark.parametrize("name", ["x", "blood level", "größe (cm): a,b", 'the "x"'])
@pytest.mark.parametrize(
    ("unit", "stray", "number"),
    [("", "<0.5", 0.5), (" kmpl", "15.5 km/kg", 15.5), (" bhp", "7", 7), ("", "not done", None)],
)
def test_each_remedy_for_a_stray_works_and_harms_nothing_else(name, unit, stray, number):
    cells = [stray, *(f"{level}{unit}" for level in LEVELS)]
    frame = table(cells, name).assign(z=[stray, "other"] * 30 + [stray], n=np.arange(61) % 8)
    frame["z"] = frame["z"].where(frame.index % 3 > 0, "third")
    others = load_dataset(frame.drop(columns=name), Y).X
    offered = refusal(frame)
    assert set(offered) == {"missing", "types"} | ({"strip"} if number else set())
    for setting, override in offered.items():
        dataset = load_dataset(frame, reading_options([override], target="y"))
        values = {"missing": [np.nan, *LEVELS], "strip": [number, *LEVELS], "types": cells}
        np.testing.assert_array_equal(dataset.X[name], values[setting])
        pd.testing.assert_frame_equal(dataset.X.drop(columns=name), others)
        pd.testing.assert_frame_equal(next(read_rows(frame, dataset.schema)).X, dataset.X)


@pytest.mark.parametrize("file", ["units-mixed.csv", "detection-limit.csv"])
def test_a_remedy_keeps_the_numbers(file):
    options = reading_options([refusal(TABLES / file)["strip"]], target="y")
    written = pd.read_csv(TABLES / file).iloc[:, 0].str.extract(r"([\d.]+)").astype(float)
    np.testing.assert_array_equal(load_dataset(TABLES / file, options).X, written)


def test_many_values_beyond_a_limit_stop_the_run_rather_than_drop_the_column():
    cells = [f"<{row % 5 + 1}" if row % 4 == 0 else str(LEVELS[row]) for row in ROWS]
    assert "strip" in refusal(table(cells))


def test_a_second_remedy_keeps_the_first():
    frame = table(["absent", *map(str, LEVELS)]).assign(z=[*map(str, LEVELS), "lost"])
    both = refusal(frame, [refusal(frame)["missing"]])["missing"]
    assert load_dataset(frame, reading_options([both], target="y")).X.isna().sum().tolist() == [
        1,
        1,
    ]


@pytest.mark.parametrize("mark", ["NA", "\\N", "."])
def test_remedies_for_a_target_of_na_leave_the_features_alone(mark):
    frame = pd.DataFrame({"x": [mark, "EU"] * 6, "y": ["a", "b", mark] * 4})
    for setting, override in refusal(frame).items():
        dataset = load_dataset(frame, reading_options([override], target="y"))
        assert len(dataset.y) == {"labels": 12, "missing": 8}[setting]
        assert dataset.X["x"].notna().all()


def test_a_code_can_be_kept_as_a_value():
    [override] = remedies(" ".join(load([-999, *LEVELS]).schema.notes)).values()
    assert (
        load_dataset(table([-999, *LEVELS]), reading_options([override], target="y")).X["x"][0]
        == -999
    )


def test_a_missing_mark_for_one_column():
    path = TABLES / "units-bare-zero.csv"
    found = inspect_table(path, reading_options(["data.missing=[power:0]"]))
    assert [column["missing"] for column in found["columns"]] == [1, 0]
    with pytest.raises(FoldwiseError, match="Did you mean 'power'"):
        inspect_table(path, DataOptions(missing=["powr:0"]))


def test_new_rows_are_read_in_the_encoding_that_was_set_for_training(tmp_path):
    rows = "城市,y\n" + "".join(f"{'京沪'[n % 2]},{n % 7}\n" for n in range(300))
    (tmp_path / "t.csv").write_bytes(rows.encode("gbk"))
    dataset = load_dataset(tmp_path / "t.csv", DataOptions(target="y", encoding="gbk"))
    [later] = read_rows(tmp_path / "t.csv", dataset.schema)
    assert list(later.X["城市"][:2]) == ["京", "沪"]


def test_a_name_that_a_wrong_encoding_garbles_is_not_found_and_the_message_says_why(tmp_path):
    (tmp_path / "t.csv").write_bytes("año,x\n1,2\n3,4\n".encode("cp1252"))
    with pytest.raises(FoldwiseError, match=r"read as cp1251: .* data\.encoding"):
        load_dataset(tmp_path / "t.csv", DataOptions(target="año", encoding="cp1251"))


def test_a_time_column_that_is_dropped_still_orders_the_rows():
    frame = pd.DataFrame({"day": pd.date_range("2020", periods=30), "x": np.arange(30) % 7 / 2})
    dataset = load_dataset(
        frame.assign(y=np.sin(np.arange(30))), DataOptions(target="y", time="day", drop=["day"])
    )
    assert (list(dataset.X), len(dataset.times)) == (["x"], 30)
