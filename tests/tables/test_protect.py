import gzip
import hashlib
import hmac
import tomllib
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from hushrec import InputError, tables
from hushrec.data import table as reader
from hushrec.tables import piles

KEY = tables.Key(bytes(range(32)))
NOISE = {"treatment": "noise", "low": 0, "high": 10, "step": 1}
YES_NO = {"treatment": "randomise", "values": [False, True]}


@pytest.fixture
def protect(tmp_path):
    def protect(source, columns, key=KEY, **settings):
        source = pd.DataFrame(source) if isinstance(source, dict) else source
        schema = {"columns": columns, **settings}
        report = tables.protect(source, tmp_path / "out.csv", schema, key=key)
        return pd.read_csv(tmp_path / "out.csv", dtype=str, keep_default_na=False), report

    return protect


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(reader, "_CELLS_AT_ONCE", 1)
    monkeypatch.setattr(piles, "PILE_BYTES", 20_000)
    monkeypatch.setattr(piles, "_BITS", 2)


def test_the_report_says_what_covers_each_column_and_the_unlisted_go(protect):
    source = {"user": ["a", "b"], "age": [3, 4], "ill": [0, 1], "town": ["X", "Y"], "name": "Ann"}
    columns = {"user": "hash", "age": NOISE | {"share": 3}, "ill": YES_NO, "town": "keep"}
    out, report = protect(source, columns, epsilon=2, max_rows=2)
    assert list(out) == ["user", "age", "ill", "town"]
    assert (report.covered, report.pseudonymised) == (["age", "ill"], ["user"])
    assert (report.kept, report.dropped, report.per) == (["town"], ["name"], "person")
    assert [c.epsilon for c in report.columns] == [
        None,
        pytest.approx(0.75),
        pytest.approx(0.25),
        None,
    ]
    page = tables.as_html(report)
    assert "Only pseudonymised, and not covered by ε: user" in page
    assert "rows read" not in page


def test_pseudonyms_are_the_documented_hmac_and_so_last(protect):
    fields = b"".join(len(f).to_bytes(8) + f for f in (b"table pseudonyms 1", b"customerid"))
    own = hmac.digest(KEY.secret, hashlib.sha256(fields).digest(), "sha256")[:16]
    expected = "h" + hmac.digest(own, b"17850", "sha256").hex()[:32]
    out, _ = protect({"Customer ID": ["17850", " 17850.0", ""], "n": 1}, {"customer_id": "hash"})
    assert sorted(out["Customer ID"]) == ["", expected, expected]
    other, _ = protect({"Customer ID": ["17850"]}, {"Customer ID": "hash"}, key=tables.Key.new())
    assert other.iloc[0, 0] != expected


def test_only_columns_of_one_scope_can_be_joined(protect):
    columns = {"a": "hash", "b": "hash", "c": {"treatment": "hash", "scope": "a"}}
    a, b, c = protect({"a": ["1"], "b": ["1"], "c": ["1"]}, columns)[0].iloc[0]
    assert a == c != b


def test_the_two_bounds_differ_by_epsilon_and_no_more(protect):
    source = {"x": np.repeat([-1e300, 1e300], 40_000), "side": np.repeat([0, 1], 40_000)}
    out, report = protect(source, {"x": NOISE, "side": "keep"}, epsilon=1)
    assert set(out["x"]) == {str(point) for point in range(11)}
    counts = pd.crosstab(out["x"], out["side"])
    ratios = np.log(counts["0"] / counts["1"])
    assert ratios["0"] == pytest.approx(1, abs=0.05)
    assert ratios.abs().max() < 1.05
    assert report.for_owner["out of bounds in x"] == 80_000


def test_noise_grows_with_a_persons_rows_and_is_new_each_run(protect):
    source = {"user": np.arange(20_000), "ill": 1}
    first, second = (
        protect(source, {"user": "keep", "ill": YES_NO}, epsilon=4, max_rows=4)[0] for _ in "12"
    )
    assert (first["ill"] == "true").mean() == pytest.approx(np.e / (1 + np.e), abs=0.02)
    both = first.merge(second, on="user")
    assert (both["ill_x"] != both["ill_y"]).mean() > 0.3


def test_empty_cells_do_not_show_in_covered_columns(protect):
    source = {"x": ["", "NA", "5", "5"] * 3000, "ill": ["", "", "yes", "no"] * 3000}
    out, _ = protect(
        source | {"empty": [1, 1, 0, 0] * 3000}, {"x": NOISE, "ill": YES_NO, "empty": "keep"}
    )
    assert not (out == "").any(axis=None)
    for name in "x", "ill":
        assert stats.chi2_contingency(pd.crosstab(out[name], out["empty"])).pvalue > 1e-7


def test_rows_are_capped_and_shuffled_however_many_piles_it_takes(protect, small_batches):
    user = np.random.default_rng(0).integers(900, size=12_000).astype(str)
    user[::3], user[1] = "heavy", ""
    source = pd.DataFrame({"user": user, "row": np.arange(len(user))})
    out, report = protect(source, {"row": "keep"}, max_rows=3)
    rows = out["row"].astype(int).to_numpy()
    assert sorted(rows) == source[user != ""].groupby("user").head(3)["row"].tolist()
    assert abs(stats.spearmanr(rows, np.arange(len(rows))).statistic) < 0.12
    assert (user[rows][1:] == user[rows][:-1]).mean() < 0.02
    assert report.for_owner["rows left out for having no person"] == 1


def test_memory_does_not_grow_with_the_rows(tmp_path, write, small_batches, monkeypatch):
    monkeypatch.setattr("hushrec.data.files.PIECE_BYTES", 20_000)
    monkeypatch.setattr(piles, "PILE_BYTES", 100_000)
    peaks = []
    for rows in 10, 10_000, 40_000:
        path = write("user,x\n" + "".join(f"u{row},{'x' * 50}\n" for row in range(rows)))
        tracemalloc.start()
        tables.protect(path, tmp_path / "out.csv", {"max_rows": 1, "columns": {"x": "keep"}})
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


def test_long_rows_far_into_a_file_are_each_read_once(protect, write):
    lines = (f"{row},{'x' * (40_000 if row > 398_000 else 1)}\n" for row in range(400_000))
    out, _ = protect(write("row,text\n" + "".join(lines)), {"row": "keep"})
    assert np.array_equal(np.sort(out["row"].astype(int)), np.arange(400_000))


def test_kept_text_stays_text(protect, write):
    cells = ["=1+1", "-5", "-1,5", 'a,"b"\nc', "", "é"]
    path = write(
        gzip.compress(pd.DataFrame({"=t": cells, "n": 1}).to_csv().encode("utf-16")), "t.csv.gz"
    )
    assert sorted(protect(path, {"=t": "keep"})[0]["'=t"]) == sorted(["'=1+1", *cells[1:]])


def test_blank_lines_and_spare_separators_are_no_short_rows(protect, write):
    assert sorted(protect(write("a,b\n1,\n\n2,x,,\n\n"), {"a": "keep"})[0]["a"]) == ["1", "2"]
    assert sorted(protect(write("a\n1\n\n2\n"), {"a": "keep"})[0]["a"]) == ["1", "2"]


def test_a_declared_decimal_comma(protect, write):
    path = write("x;n\n" + "1.234,5;1\n" * 2000)
    out, _ = protect(path, {"x": NOISE | {"high": 2000, "step": 0.5}}, decimal=",", epsilon=50)
    assert out["x"].astype(float).median() == pytest.approx(1234.5, abs=6)


@pytest.mark.parametrize(
    ("content", "columns", "settings", "message"),
    [
        ("a,b\n1,2\n", {"a": "hash"}, {"key": None}, "needs a secret key"),
        ("a,b\n1,2\n", {"a": "hash"}, {"key": "absent.key"}, "absent.key: cannot be read"),
        ("a,b\n1,2\n", {"c": "keep"}, {}, "no column 'c'"),
        ("a,b\n1,2\n", {"a": "drop"}, {}, "every column is dropped"),
        ("a,b\n1,2\n", {"a": "noise"}, {}, "column 'a'.*`low`"),
        ("a,b\n1,2\n", {"a": NOISE | {"high": 0}}, {}, "`high` must be above"),
        ("a,b\n1,2\n", {"a": NOISE}, {"epsilon": float("nan")}, "epsilon"),
        ("a,b\n1,2\n", {"a": NOISE}, {"max_rows": 2}, "whose rows"),
        ("a,user\n1,2\n", {"a": NOISE}, {}, "add max_rows"),
        ("a,user\n1,2\n", {"user": NOISE}, {"max_rows": 1}, "person's own column"),
        ("a,b\n1,2\n\nsecret,2\n", {"a": NOISE}, {}, "line 4: the cell in 'a' is not a number"),
        ("a;b\n1,5;2\n", {"a": NOISE}, {}, "line 2: .* has a comma"),
        ("a,b\nsecret,2\n", {"a": YES_NO}, {}, "none of the schema's `values`"),
        ("a,b\n1.2E+11,2\n", {"a": "hash"}, {}, "was rounded"),
        ('a,b\n1,2\n"secret,2\n3,4\n', {"a": "keep"}, {}, "line 3: a quoted cell"),
        ("a,b\n1,2\nsecret,2,3\n", {"a": "keep"}, {}, "line 3: 3 cells"),
        ("a,b,c\n\nx,a note\nsecret,2\n", {"a": "keep"}, {}, "line 3: fewer cells"),
        ("a,b\nx,2\nTotal,2\n", {"b": NOISE}, {}, "line 3: the last row looks like a total"),
        ("a,b\n", {"a": NOISE, "b": "hash"}, {}, "no rows"),
    ],
)
def test_refusals_lose_nothing(protect, write, content, columns, settings, message):
    earlier = write("earlier", "out.csv")
    with pytest.raises(InputError, match=message) as caught:
        protect(write(content), columns, **settings)
    assert "secret," not in str(caught.value)
    assert "'secret'" not in str(caught.value)
    assert earlier.read_text() == "earlier"


def test_a_key_is_never_overwritten_and_a_slip_in_it_is_noticed(tmp_path, write):
    KEY.save(path := tmp_path / "key")
    assert path.stat().st_mode & 0o077 == 0
    with pytest.raises(InputError, match="new file"):
        tables.Key.new().save(path)
    with pytest.raises(InputError, match="also an input"):
        tables.protect(write("a\n1\n"), path, {"columns": {"a": "hash"}}, key=path)
    assert tables.Key.read(write(path.read_text().encode("utf-16"), "copy")) == KEY
    with pytest.raises(InputError, match="damaged"):
        tables.Key.read(write(path.read_text().replace("0001", "0002"), "slip"))


def test_a_draft_is_a_schema_that_holds_no_value(write):
    first = tables.draft_schema(write('email,"a ""b""",town\nann@example.org,731,Leeds\n'))
    assert first == tables.draft_schema(write('email,"a ""b""",town\nbo@example.org,-2.5,York\n'))
    schema = tables.Schema.of(write(first.encode("utf-8-sig"), "schema.toml"))
    assert [type(t).__name__ for t in schema.columns.values()] == ["Hash", "Drop", "Drop"]
    assert schema.person == "email"


@pytest.mark.parametrize(("other", "person"), [("email", "email"), ("town", "")])
def test_a_draft_takes_no_flag_for_the_person(other, person):
    draft = tables.draft_schema(pd.DataFrame({"member": ["yes", "no"], other: ["a", "b"]}))
    assert tomllib.loads(draft)["person"] == person
