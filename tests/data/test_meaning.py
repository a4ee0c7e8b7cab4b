"""Which rows count as interest, and how much."""

import numpy as np
import pytest

from hushrec.data.catalog import Catalog, Item

KINDS = """user,item,event
u,a,View
u,a,purchase
u,a,return
u,b,Add to cart
u,b,view
u,b,view
u,c,dislike
v,c,view
v,d,impression
w,a,return
,a,purchase
"""


def test_a_pair_has_its_largest_weight(read, pairs):
    events = read(KINDS)
    assert pairs(events) == {("u", "a"): 1, ("u", "b"): 0.5, ("v", "c"): 0.25}
    assert events.declined == {0: ["a", "c"]}
    assert (events.users, events.items, len(events)) == (["u", "v"], ["a", "b", "c"], 6)
    assert events.kind.tolist()[:3] == ["view", "purchase", "addtocart"]
    assert events.skipped == {
        "no user": 1,
        "disliked": 1,
        "kind is impression": 1,
        "returned or refunded": 2,
    }


def test_histories_match_a_plain_loop(read, pairs):
    weights = {"view": 0.25, "cart": 0.5, "buy": 1}
    random = np.random.default_rng(0)
    rows = [(*map(str, random.integers(30, size=2)), random.choice([*weights])) for _ in range(900)]
    expected = {}
    for user, item, kind in rows:
        expected[user, item] = max(expected.get((user, item), 0), weights[kind])
    events = read("user,item,kind\n" + "\n".join(map(",".join, rows)))
    assert pairs(events) == expected
    interest = events.histories().interest
    assert interest.has_canonical_format
    assert (interest.dtype, interest.indices.dtype) == (np.float32, np.int32)
    assert events.users == sorted(events.users)


def test_an_unknown_kind_needs_a_weight(read, refusal, pairs):
    content = "user,item,type\nu,a,buy\nu,b,Try on\nu,c,\n"
    assert "line 3: 'tryon' in 'type' is not a known kind" in refusal(content)
    assert "line 4: 'blank'" in refusal(content, weights={"try on": 1})
    assert pairs(read(content, weights={"Try On": 4, "blank": 0})) == {
        ("u", "a"): 0.25,
        ("u", "b"): 1,
    }
    assert len(read(content, kind="")) == 3


@pytest.mark.parametrize("weight", [-1, float("nan"), float("inf")])
def test_impossible_weights(refusal, weight):
    assert "--weight view=" in refusal(KINDS, weights={"view": weight})


def test_options_that_have_no_column_are_refused(refusal):
    assert "--kind-column" in refusal("user,item\nu,a\n", weights={"view": 1})
    assert "--value-column" in refusal("user,item\nu,a\n", min_rating=3)


def test_ratings(read, refusal, pairs):
    content = "user,item,rating\nu,a,1\nu,b,0\nu,c,\nv,a,4\nv,b,5\n"
    assert pairs(read(content)) == {("u", "a"): 1, ("u", "c"): 1, ("v", "a"): 1, ("v", "b"): 1}
    events = read(content, min_rating=4)
    assert events.skipped == {"rating of 0 or less": 1, "rating below 4": 1}
    assert events.declined == {0: ["a", "b"]}
    assert "rating below 9: 1" in refusal("user,item,rating\nu,a,1\n", min_rating=9)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "4,5"], [1.234, 4.5]),
        (["1,234", "4.5"], [1234, 4.5]),
        (["1.234", "4,5"], [1234, 4.5]),
        (["1.234", "1e2", "1 000"], [1.234, 100, 1000]),
    ],
)
def test_the_column_decides_the_decimal_mark(read, cells, values):
    content = "user;item;value\n" + "".join(f"u;a;{cell}\n" for cell in cells)
    assert read(content).value.tolist() == values


def test_a_number_with_two_readings_is_refused(refusal):
    assert "line 2: '1,234' in 'value' can be read two" in refusal("user;item;value\nu;a;1,234\n")


def test_quantities(read):
    cells = ["1,200", "", "0", "-1", "(2)", "3-", "−4"]
    events = read("user;item;qty\n" + "".join(f"u;a;{cell}\n" for cell in cells))
    assert events.skipped == {"quantity of 0": 1, "returned or refunded": 4}


def test_baskets(read):
    assert read("user,item,order\nu,a,9\nu,b,\nu,c,1\nu,d,9\n").basket.tolist() == [1, -1, 0, 1]


def test_aliases_fold_into_their_item(read, pairs):
    catalog = Catalog([Item("book", aliases=("c1", "c2"))])
    content = "user,item,kind\nu,c1,view\nu,c2,cart\nu,new,buy\nv,new,buy\nv,c1,dislike\n"
    expected = {("u", "book"): 0.5, ("u", "new"): 1, ("v", "new"): 1}
    assert pairs(read(content, catalog=catalog)) == expected
    assert pairs(read(content), catalog=catalog) == expected
    assert read(content, catalog=catalog).declined == {1: ["book"]}


def test_a_dropped_user_is_spelled_as_in_the_file(read):
    content = "email,item\nZoe\u0308@example.org,a\nbo@example.org,a\n"
    assert read(content, drop_users=["Zoe\u0308@example.org"]).users == ["bo@example.org"]


def test_an_outsized_user_is_reported_and_can_be_dropped(read):
    readers = [f"u{n % 20},b{n}\n" for n in range(100)]
    content = "user,item\n" + "".join(readers + [f"53,b{n}\n" for n in range(300)])
    assert read(content).summary()["outsized"] == {"53": 300}
    dropped = read(content, drop_outsized=True)
    assert (len(dropped.users), len(dropped.items)) == (20, 100)
    assert dropped.skipped == {"outsized user": 300}
    assert read(content, drop_users=["53", "absent"]).skipped == {"dropped user": 300}
