"""The exports of Shopify, WooCommerce and Koha."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

SHOPIFY = """\
Name,Email,Financial Status,Paid at,Created at,Lineitem quantity,Lineitem name,Lineitem sku,\
Billing Name,Cancelled at,Id
#1,ann@example.org,paid,,1970-01-01 02:00:00 +0100,1,Mug,MUG,Ann,,51
#1,,,,,2,Gift wrap,,,,
#2,Ann@Example.org,refunded,,1970-01-02 02:00:00 +0100,1,Pot,POT,Ann,,52
#2,Ann@Example.org,,,1970-01-02 02:00:00 +0100,1,Lid,LID,,,
#3,bo@example.org,voided,,1970-01-03 02:00:00 +0100,1,Mug,MUG,Bo,,53
#3,bo@example.org,,,1970-01-03 02:00:00 +0100,1,Pot,POT,,,
#4,bo@example.org,paid,,1970-01-04 02:00:00 +0100,1,Mug,MUG,Bo,1970-01-05 02:00:00 +0100,54
#4,bo@example.org,,,1970-01-04 02:00:00 +0100,1,Pot,POT,,,
#5,,paid,,1970-01-05 02:00:00 +0100,1,Mug,MUG,,,55
#6,bo@example.org,partially_refunded,,1970-01-01 03:00:00 +0100,1,Lid,LID,Bo,,56
"""


def test_shopify(read, pairs):
    events = read(SHOPIFY)
    ann, bo = "ann@example.org", "bo@example.org"
    assert set(pairs(events)) == {(ann, "MUG"), (ann, "Gift wrap"), (bo, "LID")}
    assert events.declined == {events.users.index(ann): ["POT", "LID"]}
    assert events.time.tolist() == [3600, 3600, 7200]
    assert events.basket.tolist() == [0, 0, 5]
    assert events.skipped == {
        "no user": 1,
        "returned or refunded": 2,
        "status is voided": 2,
        "status is cancelled": 2,
    }


ORDER = "order_id,status,customer_id,billing_email,"
WOOCOMMERCE = {
    "a row for each item": ORDER
    + """item_id,item_product_id,item_name,item_sku,item_quantity,item_refunded_qty
1,completed,7,ann@example.org,901,31,Mug,MUG,2,-1
1,completed,7,ann@example.org,902,32,Pot,,1,0
1,completed,7,ann@example.org,903,33,Lid,LID,1,-1
2,wc-processing,0,Bo@example.org,904,33,Lid,LID,1,0
3,failed,0,cy@example.org,905,31,Mug,MUG,1,0
""",
    "packed": ORDER
    + """line_items
1,completed,7,a@example.org,id:901|name:Mug; big|sku:MUG|quantity:2|refunded_qty:-1;\
id:902|name:Pot|product_id:32|sku:|quantity:1;id:903|sku:LID|quantity:1|refunded_qty:-1
2,processing,0,bo@example.org,"[{""id"":904,""sku"":""LID"",""quantity"":1}]"
3,failed,0,cy@example.org,id:905|name:Mug|sku:MUG|quantity:1
""",
    "a column for each item": ORDER
    + """line_item_1,line_item_2,line_item_3
1,completed,7,a@example.org,name:Mug|sku:MUG,name:Pot|product_id:32,sku:LID|refunded_qty:1
2,on-hold,0,bo@example.org,name:Lid|sku:LID|quantity:1,,
3,failed,0,cy@example.org,name:Mug|sku:MUG,,
""",
}


@pytest.mark.parametrize("form", WOOCOMMERCE)
def test_woocommerce(read, pairs, form):
    events = read(WOOCOMMERCE[form])
    assert set(pairs(events)) == {("7", "MUG"), ("7", "32"), ("bo@example.org", "LID")}
    assert events.declined == {events.users.index("7"): ["LID"]}
    assert events.basket.tolist() == [0, 0, 1]
    assert events.skipped == {"status is failed": 1, "returned or refunded": 1}


@pytest.mark.parametrize(
    "cell", ["2 x Mug", f'"[{{""sku"":""a"",""quantity"":{10**400}}}]"'], ids=["text", "overflow"]
)
def test_items_packed_in_an_unknown_way_are_refused(refusal, cell):
    assert "line 2: cannot unpack" in refusal(ORDER + f"line_items\n1,completed,7,,{cell}\n")


def test_a_status_that_could_mean_either_needs_a_weight(read, refusal):
    content = "patron,isbn,status\nu,a,Returned\n"
    assert "--weight returned=1" in refusal(content)
    assert len(read(content, weights={"returned": 1})) == len(read(content, status="")) == 1


KOHA = """
CREATE TABLE items (itemnumber INTEGER, biblionumber INTEGER);
CREATE TABLE issues (borrowernumber INTEGER, itemnumber INTEGER, issuedate TEXT);
CREATE TABLE old_issues (borrowernumber INTEGER, itemnumber INTEGER, issuedate TEXT);
CREATE TABLE systempreferences (variable TEXT, value TEXT);
INSERT INTO systempreferences VALUES ('AnonymousPatron', '53'), ('numSearchResults', '2');
INSERT INTO items VALUES (1, 100), (2, 100), (3, 200);
INSERT INTO issues VALUES (1, 1, '2026-03-01 10:00:00');
INSERT INTO old_issues VALUES (1, 2, '2025-03-01 10:00:00'), (2, 3, '2025-03-01 10:00:00'),
    (53, 3, '2025-01-01 10:00:00'), (NULL, 3, '2025-01-01 10:00:00'), (2, NULL, NULL);
"""


def test_koha_report(read, pairs):
    report = (Path(__file__).parents[2] / "examples" / "koha-loans.sql").read_text()
    with closing(sqlite3.connect(":memory:")) as database:
        result = database.executescript(KOHA).execute(report)
        rows = [[column[0] for column in result.description], *result]
    events = read("".join(";".join(map(str, row)) + "\n" for row in rows))
    assert set(pairs(events)) == {("1", "100"), ("2", "200")}
    assert (len(events), events.columns["time"]) == (3, "issuedate")
