import datetime
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import bayes_wear as bw
from bayes_wear.data.files import limits

WIDE = "case,Ann,Bo\n007,1200.5,-2\n008,3.25,\n"
LONG = "item,expert,label\n007,Ann,1200.5\n007,Bo,-2\n008,Ann,3.25\n"
ROWS = [["case", "Ann", "Bo"], ["007", 1200.5, -2], ["008", 3.25, None]]
CLEAN = [["007", "Ann", 1200.5], ["007", "Bo", -2], ["008", "Ann", 3.25]]


@pytest.fixture
def workbook(tmp_path):
    def write(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "labels.XLSX")
        return tmp_path / "labels.XLSX"

    return write


def assert_clean(panel):
    assert panel.to_long().to_numpy().tolist() == CLEAN
    assert (panel.n_items, panel.n_experts) == (2, 2)


@pytest.mark.parametrize("clean", [WIDE, LONG], ids=["wide", "long"])
@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", " , "),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        lambda text: text.replace(",", ";").replace(".", ",").replace("1200", "1\u202f200"),
        lambda text: text.replace("1200.5", '"1,200.5"').replace("-", "−"),
        lambda text: text.replace("1200.5", "+1.2005E+3"),
        lambda text: text.replace("\n", ",\n\n,,,\n"),
        lambda text: "Ratings; spring\nExported:,2024\n\n" + text,
        lambda text: "Details,,Values\n" + text,
        lambda text: text + "Total,,1198.5\n\nAll rated blind\n",
    ],
)
def test_text_as_people_save_it(read_text, clean, change):
    assert_clean(read_text(change(clean)))


@pytest.mark.parametrize(
    "text",
    [
        WIDE.replace("3.25,", "3.25, N/A"),
        WIDE.replace("case", ""),
        "date;case;Ann;Bo\n01.02.2024;007;1200,5;-2\n02.02.2024;008;3,25;\n",
        ",case,Ann,Bo,Remarks\n0,007,1200.5,-2,ok\n1,008,3.25,NA,ok\n",
        "Rater,Score,Patient ID\nAnn,1200.5,007\nBo,-2,007\nann.,3.25,008\n",
    ],
)
def test_roles_are_found(read_text, text):
    assert_clean(read_text(text))


def test_keywords_ignore_case_and_the_reading_is_printed(read_text, capsys):
    text = "Title\nwine,ANN,bo,Age,zip,Lab,n\n1,2,3,40,01234,,5\n2,4,5,50,98765,4.5,6\n"
    keywords = {"item": "wine", "experts": ["ann", "Bo"], "features": ["age", "zip"], "gold": "lab"}
    panel = read_text(text, **keywords)
    assert panel.features.to_dict("index")[1] == {"Age": 40, "zip": "01234"}
    np.testing.assert_array_equal(panel.gold, [np.nan, 4.5])
    assert capsys.readouterr().out.splitlines()[1:] == [
        "  items      2 from the column 'wine': 1, 2",
        "  experts    2: 'ANN', 'bo'",
        "  labels     4",
        "  features   'Age', 'zip' (2 levels)",
        "  gold       1 from the column 'Lab'",
        "  not used   'n'",
        "  Took the headings from row 2 and left out the rows above.",
    ]
    read_text(text, quiet=True, **keywords)
    assert capsys.readouterr().out == ""


def test_names_stay_as_written(read_text):
    panel = read_text("item,expert,label\n7,NA,1\n007,Zoe\u0308,2\n7,Zoë,3\n7,李,4\n")
    assert list(panel.items) == ["7", "007"]
    assert list(panel.experts) == ["NA", "Zoë", "李"]


@pytest.mark.parametrize(
    ("text", "message", "keywords", "values"),
    [
        ("id;a;b\nx;1.234;2\n", "'1.234' in row 2.*decimal=", {"decimal": ","}, [1234, 2]),
        ('id,a,b\nx,"1,234",2\n', "'1,234' in row 2.*decimal=", {"decimal": ","}, [1.234, 2]),
        ("id,Иван,b\nx,1,2\n".encode("cp1251"), "encoding=", {"encoding": "cp1251"}, [1, 2]),
        ("item,rater,score\n1,Al,1\n1,AL,2\n", "'Al', 'AL'", {"exact_names": True}, [1, 2]),
        (
            "id,rater,score,value\n1,a,1,2\n1,b,3,4\n2,a,5,6\n",
            "label='score'.*label='value'",
            {"label": "value"},
            [2, 4, 6],
        ),
        ("wine,17,23\nx,1,2\n", "looks like data.*header=", {"header": 1}, [1, 2]),
        ("id,Age,a,b\nx,3,1,2\n", "'Age'.*may not be an expert", {"features": ["age"]}, [1, 2]),
        ("id,a,b,Mean\nx,1,3,2\n", "'Mean'.*may not be", {"experts": ["a", "b"]}, [1, 3]),
        ("dose,a,b\n" + "90,1,2\n40,5,4\n" * 3, "'dose' runs", {"experts": ["a"]}, [1, 5] * 3),
    ],
)
def test_doubt_is_an_error_that_a_keyword_settles(read_text, text, message, keywords, values):
    with pytest.raises(ValueError, match=f"(?s){message}"):
        read_text(text)
    assert read_text(text, **keywords).values.tolist() == values


def test_a_row_counter_names_the_items(read_text):
    panel = read_text("wine,1,2\n" + "".join(f"{n},{n % 3},{n % 4}\n" for n in range(1, 9)))
    assert (list(panel.items), list(panel.experts)) == (list(range(1, 9)), ["1", "2"])


@pytest.mark.parametrize(
    ("text", "keywords", "message"),
    [
        ("", {}, "empty"),
        ("id,a,b\n", {}, "no rows"),
        ("x,1.5,2\ny,3,4\n", {}, "Row 1.*looks like data"),
        (WIDE.replace("3.25", "about 3"), {}, "'about 3' in row 3 of the column 'Ann'"),
        (WIDE.replace("3.25", "3²"), {}, "'3²' in row 3"),
        (WIDE.replace("3.25", '"3,25"'), {}, "decimal point.*decimal comma"),
        (WIDE.replace("3.25", '"3.25'), {}, "unclosed quote"),
        (WIDE.replace("008", "007"), {}, "Row 3 repeats the item '007'"),
        (WIDE.replace("008", ""), {"item": "case"}, "'case' is empty in row 3"),
        (WIDE.replace("Bo", "Ann"), {}, "more than one column named 'Ann'"),
        (LONG.replace("3.25", "3,25"), {}, "Row 4 has '25' in a column with no heading"),
        (WIDE, {"experts": ["Cy"]}, "'Cy'.*'case', 'Ann', 'Bo'"),
        (WIDE, {"experts": ["Ann"], "label": "Bo"}, "one kind or the other"),
        (WIDE, {"sheet": "x"}, "sheet= does not apply"),
        ("a,b\n1,2\n", {"gold": pd.Series([1.0])}, "need item="),
        ("id,a,b,gene\n1,1,2,AA\n2,1,2,Aa\n", {"features": ["gene"]}, "'AA', 'Aa'"),
    ],
)
def test_bad_text(read_text, text, keywords, message):
    with pytest.raises(ValueError, match=message):
        read_text(text, **keywords)


def test_workbook_with_notes_first_and_a_number_stored_as_text(workbook):
    data = [["Ratings"], [], *[[None, *row] for row in ROWS]]
    data[-1][2] = "3,25"
    path = workbook(notes=[["Read me"]], data=data, other=[["a", "b"], [1, 2]])
    assert_clean(bw.read(path))
    assert bw.read(path, sheet="Other").values.tolist() == [1, 2]
    with pytest.raises(ValueError, match="'notes', 'data', 'other'; got 'x'"):
        bw.read(path, sheet="x")


@pytest.mark.parametrize("cell", ["#DIV/0!", datetime.date(2024, 5, 3)])
def test_errors_and_dates_in_a_workbook_are_not_labels(workbook, cell):
    with pytest.raises(ValueError, match=f"'{cell}' in row 5 of the column 'Ann'"):
        bw.read(workbook(data=[[], *ROWS, ["009", cell, 1]]))


def test_parquet_keeps_its_index_and_types(tmp_path):
    wide = pd.DataFrame(ROWS[1:], columns=ROWS[0]).assign(dose=["5", "10"])
    wide.set_index("case").to_parquet(tmp_path / "wide.parquet")
    panel = bw.read(tmp_path / "wide.parquet", features=["dose"])
    assert_clean(panel)
    assert panel.features["dose"].dtype == "category"
    panel.to_long().set_axis([4, 2, 9]).to_parquet(tmp_path / "long.parquet")
    assert_clean(bw.read(tmp_path / "long.parquet"))


@pytest.mark.parametrize("name", ["labels.xlsx", "labels.xls", "labels.parquet"])
def test_a_damaged_file(tmp_path, name):
    (tmp_path / name).write_text(WIDE)
    with pytest.raises(ValueError, match="damaged"):
        bw.read(tmp_path / name)


def test_a_large_file_is_refused_unread(tmp_path):
    with open(tmp_path / "large.csv", "wb") as file:
        file.truncate(limits.MAX_BYTES + 10**6)
    with pytest.raises(ValueError, match="501 MB, over the limit of 500 MB"):
        bw.read(tmp_path / "large.csv")


def test_a_workbook_is_measured_unpacked(workbook, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10**6)
    path = workbook(data=ROWS)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 2 * 10**6)
    with pytest.raises(ValueError, match="unpacks to 2 MB"):
        bw.read(path)


def test_a_far_cell_counts_only_if_it_is_filled(workbook):
    path = workbook(data=ROWS)
    book = openpyxl.load_workbook(path)
    book.active["XFD4000"].number_format = "0.0"
    book.save(path)
    assert_clean(bw.read(path))
    book.active["XFD4000"] = 1
    book.save(path)
    with pytest.raises(ValueError, match="4,000 rows and 16,384 columns"):
        bw.read(path)


def test_real_files_need_no_keywords(real_data):
    paths = list(real_data.glob("*/labels.csv"))
    assert paths
    for path in paths:
        expected = bw.Panel.from_long(pd.read_csv(path, float_precision="round_trip"))
        assert bw.read(path).to_long().equals(expected.to_long()), path


def test_reading_imports_no_modelling_library():
    code = "import sys, bayes_wear; bayes_wear.read; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pymc", "sklearn", "arviz"} & set(modules)
