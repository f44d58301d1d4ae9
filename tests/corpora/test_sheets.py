import math
import sys

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamload.corpora.sheets import read_sheet
from streamload.corpora.sheets.sheet import MAX_COLUMNS
from streamload.errors import InputError, StreamloadWarning

CLEAN = "speaker,load,pitch\n03,low,120.5\n04,high,1180.25\n"


def sheet_of(folder, text, name="table.csv"):
    (folder / name).write_text(text, encoding="utf-8", newline="")
    return read_sheet(folder / name, ["load"])


def assert_is_clean(sheet):
    assert sheet.text(sheet.find("speaker")) == ["03", "04"]
    assert sheet.text(sheet.find("load")) == ["low", "high"]
    assert sheet.numbers(sheet.find("pitch")).values.tolist() == [120.5, 1180.25]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";").replace("1180.25", "1180,25").replace("120.5", "120,5"),
        'speaker;load;pitch\n03;low;120,5\n04;high;"1.180,25"\n',
        'speaker,load,pitch\n03,low,"120,5"\n04,high,"1180,25"\n',
        CLEAN.replace("1180.25", '"1,180.25"'),
        "Study 2, spring; pilot,,\nExported:,today,\n\n" + CLEAN.replace("\n", "\n,,\n"),
        " Speaker , LOAD ,Pitch\u00a0\n 03 , low , 120.5\n04,high ,1180.25 \n",
        ",speaker,load,pitch,\n0,03,low,120.5,\n1,04,high,1180.25,\n",
        CLEAN.replace("04,", "speaker,load,pitch\n04,"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert_is_clean(sheet_of(tmp_path, text))


def test_a_workbook_is_read_as_it_is_shown_and_from_the_sheet_with_the_data(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "about", "this", "study"])
    page = book.create_sheet()
    for row in (
        ["Pilot"],
        [],
        ["speaker", "load", "pitch"],
        [3, "low", 120.5],
        ["04", "high", 1180.25],
    ):
        page.append(row)
    page["A4"].number_format = "00"
    book.save(tmp_path / "table.xlsx")
    assert_is_clean(read_sheet(tmp_path / "table.xlsx"))


def test_parquet(tmp_path):
    columns = {"speaker": ["03", "04"], "load": ["low", "high"], "pitch": [120.5, 1180.25]}
    pq.write_table(pa.table(columns), tmp_path / "table.parquet")
    assert_is_clean(read_sheet(tmp_path / "table.parquet"))


@pytest.mark.parametrize("name", ["table.arff", "table.csv"])
def test_arff_under_any_name(tmp_path, name):
    text = (
        "% made by hand\n@RELATION x\n@attribute speaker string\n@ATTRIBUTE 'load' {low,high}\n"
        "@attribute pitch numeric\n\n@data\n'03',low,1.205e+02\n% it's odd\n'04', high, 1180.25\n"
    )
    assert_is_clean(sheet_of(tmp_path, text, name))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "no rows"),
        ("a.csv", b"speaker,load\n", "no rows"),
        ("a.csv", CLEAN.encode("utf-16"), "not UTF-8"),
        ("a.csv", b"speaker,load,load\n1,a,b\n", "two columns headed 'load'"),
        ("a.csv", b"speaker,load\n1,a\n2,b,c\n", "line 3 has 3 cells"),
        ("a.csv", b'speaker,load\n1,"a\n2,b\n', "line 2 has a stray or unclosed quote"),
        ("a.csv", ",".join(map(str, range(MAX_COLUMNS + 1))).encode(), "20,000 columns"),
        ("a.arff", b"@attribute a numeric\n" * (MAX_COLUMNS + 1), "20,000 columns"),
        ("a.arff", b"@attribute a numeric\n@data\n{0 1}\n", "sparse"),
        ("a.arff", CLEAN.encode(), "not ARFF"),
        ("a.xlsx", CLEAN.encode(), "not a readable .xlsx"),
        ("a.parquet", CLEAN.encode(), "not a readable Parquet"),
        ("a.xls", b"", "one of these formats"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_sheet(tmp_path / name)


def test_a_comma_that_could_mean_either_is_not_guessed(tmp_path):
    with pytest.raises(InputError, match="decimals or thousands"):
        sheet_of(tmp_path, 'load,pitch\nlow,"1,250"\n').numbers("pitch")


def test_missing_values_are_nan_and_ids_are_not_numbers(tmp_path):
    sheet = sheet_of(tmp_path, "load,pitch\na,--undefined--\nb,\nc,1_2\nd,\u22121.5\n")
    values, unreadable = sheet.numbers("pitch")
    assert [math.isnan(value) for value in values] == [True, True, True, False]
    assert (values[3], unreadable) == (-1.5, [2])


def test_a_spreadsheets_forms_of_a_negative_number(tmp_path):
    sheet = sheet_of(tmp_path, "load,x\na,(1.5)\nb,0.25-\nc,2.5\n")
    assert sheet.numbers("x").values.tolist() == [-1.5, -0.25, 2.5]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=8))
def test_any_numbers_survive_decimal_commas(tmp_path_factory, numbers):
    text = "load;x\n" + "".join(f"low;{number!r}\n".replace(".", ",") for number in numbers)
    sheet = sheet_of(tmp_path_factory.mktemp("sheet"), text)
    assert sheet.numbers("x").values.tolist() == numbers


@given(st.text('ab1,;\t."\n\r ', max_size=60))
def test_any_text_is_read_or_refused(tmp_path_factory, text):
    try:
        sheet = sheet_of(tmp_path_factory.mktemp("sheet"), text)
    except InputError:
        return
    assert all(len(cells) == len(sheet) for cells in sheet.columns.values())


def workbook(folder, **pages):
    book = openpyxl.Workbook()
    for title, lines in pages.items():
        page = book.create_sheet(title)
        for line in lines.split():
            page.append(line.split(","))
    book.save(folder / "table.xlsx")
    return read_sheet(folder / "table.xlsx", ["load"])


def test_worksheets_with_the_same_headings_are_read_as_one(tmp_path):
    with pytest.warns(StreamloadWarning, match="'mon', 'tue'"):
        sheet = workbook(
            tmp_path,
            mon="speaker,load,pitch 03,low,120.5",
            people="speaker,age 03,31",
            tue="Tuesday Load,pitch,speaker high,1180.25,04",
            wed="speaker,load,pitch",
        )
    assert_is_clean(sheet)
    assert sheet.place(1) == "table.xlsx line 3 of 'tue'"


@pytest.mark.parametrize(
    "second", ["speaker,load,f0 04,high,1", "file,effort a.wav,high", "04,low,1 05,high,2"]
)
def test_a_worksheet_of_data_with_other_headings_is_not_passed_over(tmp_path, second):
    with pytest.raises(InputError, match="'mon' and 'tue' differ"):
        workbook(tmp_path, mon="speaker,load,pitch 03,low,120.5", tue=second)


@pytest.mark.parametrize(("name", "module"), [("a.xlsx", "openpyxl"), ("a.parquet", "pyarrow")])
def test_a_missing_library_is_named(tmp_path, monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=f"needs {module}"):
        sheet_of(tmp_path, "", name)
