"""Encodings, quotes, JSON, workbooks and the ways that numbers are written."""

import json
import zipfile

import openpyxl
import pandas as pd
import pytest

import bayes_wear as bw

RECORDS = [
    {"item": 7, "judge": "a", "result": {"score": 4, "ok": True}},
    {"item": 7, "judge": "b", "result": {"score": "3.5"}, "tags": ["x"]},
    {"item": 2**55 + 1, "judge": "a", "result": {"score": None}},
]


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("Muñoz,Søren", "cp1252"),
        ("Hélène,O’Neil", "cp1252"),
        ("−,李", "utf-8"),
        ("Łukasz,Иван", "utf-16"),
        ("Łukasz,Иван", "utf-32"),
    ],
)
def test_names_survive_their_encoding(read_text, names, encoding):
    panel = read_text(f"item,{names}\nx,1,2\ny,3,4\n".encode(encoding))
    assert list(panel.experts) == names.split(",")


def test_an_unknown_format_is_named(read_text):
    with pytest.raises(ValueError, match=r"The format '\.sav' is not one of \.csv"):
        read_text(b"$FL2@(#) \x02\x00\x00\x00\x81\xff", name="labels.sav")
    assert read_text("item,a,b\nx,1,2\n", name="labels.export").n_labels == 2


def test_a_quoted_cell_may_be_megabytes_long(read_text):
    essay = '"' + 'One, two; ""three""\n' * 200_000 + '"'
    panel = read_text(f"item,text,a,b\nx,{essay},1,2\ny,{essay},3,4\n")
    assert panel.values.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "rows",
    [
        ['x,"Never,1,2', "y,plain,3,4", 'z,5 inches",5,6'],
        ['x,"Never,1,2', 'y,again",3,4', "z,plain,5,6"],
        ["x,plain,1,2", "y,plain,3,4", 'z,"Never,5,6'],
        ['x,"Never,1,2', "y,plain,3,4", "z,plain,5,6"],
    ],
)
def test_a_stray_quote_never_swallows_rows(read_text, rows, offered):
    text = "\n".join(["item,text,a,b", *rows])
    with pytest.raises(ValueError, match="stray") as refused:
        read_text(text)
    assert read_text(text, **offered(refused.value)[0]).values.tolist() == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("log.jsonl", "\n\n".join(map(json.dumps, RECORDS))),
        ("log.txt", "\n".join(map(json.dumps, RECORDS))),
        ("log.json", json.dumps(RECORDS, indent=2)),
        ("log.json", json.dumps({"version": 1, "data": RECORDS})),
    ],
)
def test_json_records(read_text, name, text):
    panel = read_text(text, name=name, label="result.score")
    assert panel.to_long().to_numpy().tolist() == [[7, "a", 4], [7, "b", 3.5]]
    assert list(panel.items) == [7, 2**55 + 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"item": 1, "a": 1, "b": 2}\n{"item": 2, "a"', "not valid JSON.*line 2"),
        ('{"item": 1, "a": 1, "a": 2}', "key 'a' twice"),
        ("[[1, 2], [3, 4]]", "must hold records"),
        ("[]", "must hold records"),
        ('{"a": {"x": 1, "y": 2}, "b": {"x": 2, "y": 3}}', "one object with the keys 'a', 'b'"),
    ],
)
def test_bad_json(read_text, text, message):
    with pytest.raises(ValueError, match=message):
        read_text(text, name="log.json")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("12,5 %;-3%", [12.5, -3]),
        ("1.200,50 €;-€3", [1200.5, -3]),
        ("US$ 4.5;US$-3", [4.5, -3]),
        ("4.5 / 5;3 out of 5", [4.5, 3]),
        ("1 = poor;3 (so-so)", [1, 3]),
        ("\uff11\uff17;3", [17, 3]),
    ],
)
def test_numbers_with_units(read_text, cells, values):
    assert read_text(f"item;a;b\nx;{cells}\n").values.tolist() == values


@pytest.mark.parametrize(
    ("usual", "odd", "message"),
    [
        ("4/5", "8/10", "not in the unit"),
        ("40%", "0.5", "not in the unit"),
        ("$4", "€4", "not in the unit"),
        ("4", "1/2", "not in the unit"),
        ("4", "4 - 5", "not a number"),
        ("4", "4-May", "not a number"),
    ],
)
def test_a_cell_that_could_mean_another_number_is_refused(read_text, usual, odd, message):
    with pytest.raises(ValueError, match=f"row 4 of the column 'b' is {message}"):
        read_text(f"item,a,b\nx,{usual},{usual}\ny,{usual},{usual}\nz,{usual},{odd}\n")


def test_only_the_ends_of_a_scale_need_words(read_text):
    panel = read_text("item,a,b\nx,1 - bad,2\ny,3,4\nz,4,5 - great\n")
    assert panel.values.tolist() == [1, 2, 3, 4, 4, 5]


@pytest.fixture
def book(tmp_path):
    path = tmp_path / "labels.xlsx"
    pd.DataFrame({"item": list("xyz"), "a": [1, 2, 3], "b": [2, 2, 4]}).to_excel(path, index=False)
    return openpyxl.load_workbook(path), path


def test_hidden_columns_and_rows_are_named(book, capsys):
    workbook, path = book
    workbook.active.column_dimensions["C"].hidden = True
    workbook.active.row_dimensions[3].hidden = True
    workbook.save(path)
    assert bw.read(path).n_labels == 6
    printed = capsys.readouterr().out
    assert "hides the columns 'b'" in printed
    assert "hides the rows 3" in printed


@pytest.mark.parametrize("stored", [b"<v />", b"<v>0</v>"], ids=["openpyxl", "XlsxWriter"])
def test_a_whole_column_of_uncalculated_formulas_is_refused(book, stored):
    workbook, path = book
    for row, cell in enumerate(["c", "=B2", "=B3", "=B4"], start=1):
        workbook.active.cell(row, 4, cell)
    workbook.save(path)
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content.replace(b"<v />", stored).replace(b"<v></v>", stored))
    with pytest.raises(ValueError, match=r"(?s)formula in D2.*ignore=\['c'\]"):
        bw.read(path)
    assert bw.read(path, ignore=["c"]).n_labels == 6
