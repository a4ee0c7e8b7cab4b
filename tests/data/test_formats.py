"""The same events, saved in every way, and files that are broken."""

import gzip
import tempfile
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from hushrec.data import files
from hushrec.data.read_events import read_events
from hushrec.errors import InputError

CLEAN = "user,item,rating\nZoë,007,4.5\nZoë,café,3\nu2,007,5\n"
ROWS = [("Zoë", "007", 4.5), ("Zoë", "café", 3.0), ("u2", "007", 5.0)]


def rows(events):
    fields = zip(events.user, events.item, events.value, strict=True)
    return [(events.users[user], events.items[item], value) for user, item, value in fields]


VARIANTS = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "decomposed accent": CLEAN.replace("ë", "e\u0308", 1),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal comma": CLEAN.replace(",", ";").replace(".", ","),
    "spaces": CLEAN.replace(",", " , "),
    "other names": CLEAN.replace("user,item,rating", "CUSTOMER ID,productId,Stars"),
    "titles": '\nsep=,\n"Prêts, by user",,\n,,\n' + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n , ,\n"),
    "header again": CLEAN.replace("u2", "user,item,rating\nu2"),
    "short rows": CLEAN.replace("rating", "rating,note"),
    "trailing separators": CLEAN.replace("\n", ",\n").replace("rating,", "rating"),
    "quotes": CLEAN.replace("rating", '"rating","a\nb"').replace("4.5", '"4.5","c\n""d"""'),
    "ids as formulas": CLEAN.replace("007", '="007"'),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_of_a_text_file(read, variant):
    events = read(VARIANTS[variant])
    assert rows(events) == ROWS
    assert events.skipped == {}


def test_options_settle_the_rest(read):
    content = "a b\nwho:what:n\nИван:книга:2\n".encode("cp1251")
    form = {"encoding": "cp1251", "separator": ":", "skip": 1}
    assert rows(read(content, user="Who", item="what", value="n", **form)) == [("Иван", "книга", 2)]


def test_utf_8_is_never_taken_for_windows_1252(read):
    assert read("user,item\nu,−4\n").items == ["−4"]


def test_gzip(read):
    assert rows(read(gzip.compress(CLEAN.encode()), "events.CSV.GZ")) == ROWS


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("u.data", "1\t10\t4\t881250949\n"),
        ("ratings.dat", "1::10::4::881250949\n"),
        ("ratings.csv", "userId,movieId,rating,timestamp\n1,10,4.0,881250949\n"),
    ],
)
def test_movielens(read, name, content):
    events = read(content, name)
    assert rows(events) == [("1", "10", 4)]
    assert events.time.tolist() == [881250949]


def test_json_keeps_long_numbers_and_late_keys(read):
    early = '{"user": 123456789012345678901234, "item": "a"}\n' * 30_000
    events = read(early + '{"user": 2.0, "item": "b", "qty": -1}\n{"item": "c"}\n', "e.jsonl")
    assert events.users == ["123456789012345678901234"]
    assert events.skipped == {"no user": 1, "returned or refunded": 1}


def test_json_array(read):
    assert rows(read('[{"user": 1,\n"item": "a", "rating": 2}]', "e.json")) == [("1", "a", 2)]


@pytest.mark.parametrize("library", [pd, pl])
def test_frames(library):
    columns = {
        "user": [17850.0, float("nan"), 2.0],
        "item": ["007", "b", None],
        "rating": [4, 5, 1],
        "time": [datetime(1970, 1, 2, 0, 0, 1)] * 3,
    }
    events = read_events(library.DataFrame(columns))
    assert rows(events) == [("17850", "007", 4)]
    assert events.time.tolist() == [86_401]
    assert events.skipped == {"no user": 1, "no item": 1}


def test_pandas_index_categories_zones_and_mixed_cells():
    frame = pd.DataFrame({"item": [1, "1"], "rating": pd.array([2, 3], "Int64"), 7: [{}, len]})
    frame["user"] = pd.Categorical(["u", "v"])
    frame["time"] = pd.Timestamp("1970-01-01 02:00", tz="Europe/Paris")
    events = read_events(frame.set_index("user"))
    assert rows(events) == [("u", "1", 2), ("v", "1", 3)]
    assert events.time.tolist() == [3600, 3600]


def test_parquet(tmp_path):
    frame = pl.DataFrame(ROWS, ["user", "item", "rating"], orient="row")
    frame.write_parquet(tmp_path / "events.parquet")
    assert rows(read_events(tmp_path / "events.parquet")) == ROWS


def test_sparse_matrix():
    matrix = sparse.coo_matrix(([2, 0, -1, 1], ([10, 3, 2, 2], [0, 0, 0, 1])))
    events = read_events(matrix)
    assert rows(events) == [("10", "0", 2), ("2", "1", 1)]
    assert events.declined == {1: [events.items[0]]}
    with pytest.raises(InputError, match="NaN"):
        read_events(sparse.csr_array([[np.nan]]))


def test_workbook(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "events.xlsx"
    book.active.append(["Notes"])
    for title, row in [("March", ["u", 9780141439518, 4.5]), ("April", ["u", "b", "good"])]:
        sheet = book.create_sheet(title)
        for cells in (["Loans"], [], ["user", "item", "rating"], row):
            sheet.append(cells)
        book.save(path)
        if title == "March":
            assert rows(read_events(path)) == [("u", "9780141439518", 4.5)]
    with pytest.raises(InputError, match=r"--sheet one of \['March', 'April'\]"):
        read_events(path)
    with pytest.raises(InputError, match="row 4: 'good'"):
        read_events(path, sheet="April")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("e.csv", "", "empty"),
        ("e.csv", "user,item\nu,a\nsecret,b,c\n", "line 3: 3 cells under a header of 2"),
        ("e.csv", 'user,item\nu,a\nsecret,"b\nu,c\n', "line 3: a quoted cell"),
        ("e.csv", 'user,item\nu,a\n"secret,b', "line 3: a quoted cell"),
        ("e.csv", 'Title\n\nuser,item,rating,n\n\nu,a,1,"x\ny"\n,,\nsecret,b,?\n', "line 8: '?'"),
        ("e.csv", "user,item\n1.23457E+11,a\n", "line 2: the id in 'user' was rounded"),
        ("e.csv", "user,item\nsecret,#N/A\n", "line 2: the id in 'item' is a spreadsheet's"),
        ("e.csv", "user,item,User\na,b,c\n", "columns 1 and 3"),
        ("e.csv", "secret@example.org,a\nv,b\n", "add a header row"),
        ("e.csv", b"PK\x03\x04\x00\x00", "not text"),
        ("e.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-9], "not a complete gzip"),
        ("e.jsonl", '{"user": 1, "item": 2}\n\n{"user": "secret"\n', "line 3: expected JSON"),
        ("e.jsonl", '{"user": 1, "item": 2}\n"secret"\n', "line 2: expected JSON"),
        ("e.jsonl", '\n{"user": "secret", "item": [1, 2]}\n', "line 2: the id in 'item' is a list"),
        ("e.parquet", CLEAN, "cannot be read"),
        ("e.xlsx", CLEAN, "not a readable workbook"),
    ],
)
def test_broken_files(refusal, tmp_path, monkeypatch, name, content, message):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    said = refusal(content, name)
    assert name in said
    assert message in said
    assert "secret" not in said.replace(str(tmp_path), "")
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "ascii"}, "line 2: not ascii"),
        ({"encoding": "klingon"}, "unknown"),
        ({"separator": "ab"}, "one character"),
        ({"skip": 9}, "lower --skip"),
        ({"user": "who"}, "--user-column one of 'user', 'item', 'rating'"),
        ({"user": "item", "item": "item"}, "two columns"),
    ],
)
def test_wrong_options(refusal, options, message):
    assert message in refusal(CLEAN, **options)


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: .*check the path"):
        read_events(tmp_path / "absent.csv")


def test_limits(refusal, monkeypatch):
    long = "u," + "x" * 2_100_000 + "\n"
    assert "line 2: the row is over" in refusal("user,item\n" + long)
    assert "line 102: " in refusal("user,item\n" + "u,a\n" * 100 + long + "u,a\n")
    assert "line 102: " in refusal("user,item\n" + "u,a\n" * 100 + "u," + "x" * 20_000_000)
    assert "1,000 characters" in refusal("user,item\nu," + "x" * 1001)
    assert "2,000 column" in refusal("user,item" + ",x" * 2000 + "\nu,a\n")
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 1000)
    assert "over 2 GiB" in refusal(gzip.compress(b"u,a\n" * 1000), "events.csv.gz")


def test_names_are_neither_patterns_nor_sql(read, write):
    write("user,item\nother,x\n", "a.csv")
    assert read("user,item\nu,x\n", "[ab].csv").users == ["u"]
    odd = "o'brien/~\"); --"
    assert read(f"{odd}\titem\nu\tx\n", user=odd, separator="tab").users == ["u"]
    assert read('{"o\'brien/~\\"); --": "u", "item": "x"}', "e.jsonl", user=odd).users == ["u"]
