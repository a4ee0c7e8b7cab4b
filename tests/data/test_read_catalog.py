import json

import pandas as pd
import polars as pl
import pytest

from hushrec.data.catalog import Item
from hushrec.data.read_catalog import read_catalog
from hushrec.errors import InputError


def test_every_field(write):
    content = """Our books
SKU,Name,Description,Genres,URL,Publisher,Date added,Hidden,Related,Aliases,Popularity
b2,Emma,"A match,\nmade",Novel| romance,/b2,Murray,1970-01-02,Yes,1.0,c1|c2,12
1.0,,,novel,,,,,,,
b3,Odes,,novel,,,,0,,,
b3,Odes,,novel,,,,0,,,
Total,,,,,,,,,,12
"""
    catalog = read_catalog(write(content))
    assert catalog.ids == ["1", "b2", "b3"]
    assert catalog["1"] == Item("1", categories=("novel",))
    assert catalog["c2"] == Item(
        id="b2",
        title="Emma",
        text="A match,\nmade",
        categories=("novel", "romance"),
        link="/b2",
        vendor="Murray",
        added=86_400,
        hidden=True,
        related=("1",),
        aliases=("c1", "c2"),
        popularity=12,
    )


@pytest.mark.parametrize("form", ["jsonl", "pandas", "polars"])
def test_real_lists(write, form):
    records = [
        {"id": 1, "tags": ["a|b", "c"], "aliases": [10, 11], "hidden": True},
        {"id": 2, "tags": [], "aliases": None, "hidden": False},
    ]
    source = {
        "jsonl": write("\n".join(map(json.dumps, records)), "items.jsonl"),
        "pandas": pd.DataFrame(records),
        "polars": pl.DataFrame(records),
    }[form]
    first = Item("1", categories=("a|b", "c"), aliases=("10", "11"), hidden=True)
    assert read_catalog(source).items == [first, Item("2")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("movies.csv", 'movieId,title,genres\n1,"""Été"": 2",Action|Western\n'),
        ("movies.dat", '1::"Été": 2::Action|Western\n'),
        ("u.item", '1|"Été": 2|01-Jan-1995||/1|0|1' + "|0" * 16 + "|1\n"),
    ],
)
def test_movielens(write, name, content):
    [item] = read_catalog(write(content.encode("latin-1"), name))
    assert (item.id, item.title, item.categories) == ("1", '"Été": 2', ("Action", "Western"))


def test_a_list_of_ids(write):
    assert read_catalog(write("code\nb\n\na\n"), item="code").ids == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,title\na,One\na,Two\n", "line 3: 'a' has other details on line 2"),
        ("id,aliases\na,x\nb,x\n", "line 3: 'x' belongs to 'a' on line 2"),
        ("id,aliases\na,b\nb,\n", "line 3: 'b' belongs to 'a' on line 2"),
        ("id,title\n,One\n", "line 2: 'id' is empty"),
        ("id\n\na\n1E+5\n", "line 4: the id"),
        ("id,hidden\na,perhaps\n", "line 2: 'perhaps' in 'hidden' is neither"),
        ("id,hidden\na,-\nb,-1\nc,✓\n", "line 4: '✓' in 'hidden' is neither"),
        ("id,popularity\na,-1\n", "line 2: '-1' in 'popularity' is negative"),
        ("id,title\n", "no items"),
        ("code,title\na,One\n", "--item-column"),
    ],
)
def test_refusals(write, content, message):
    with pytest.raises(InputError, match=message):
        read_catalog(write(content))
