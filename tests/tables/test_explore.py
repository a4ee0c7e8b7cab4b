import numpy as np
import pandas as pd
import pytest
from scipy import stats

from hushrec import tables


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    lead = rng.normal(size=400)
    columns = {"lead": lead, "follow": np.roll(lead, 1) + rng.normal(size=400)}
    columns |= {"skewed": np.exp(lead).round(), "same": 1.1, "nothing": None, "email": "a@b.org"}
    columns |= {"<script>": "<img src=x>", "day": pd.date_range("2020-01-01", periods=400)}
    return pd.DataFrame(columns).sample(frac=1, random_state=0)


@pytest.fixture(scope="module")
def found(frame):
    return tables.explore(frame, "follow", time="day")


def test_shapes_and_outliers(frame, found):
    shapes = {column.name: column for column in found.numbers}
    assert shapes["skewed"].shapiro_p < 0.001 < shapes["lead"].shapiro_p
    assert shapes["skewed"].outliers == (abs(stats.zscore(frame["skewed"], ddof=1)) > 3).sum() > 0
    assert (shapes["same"].shapiro_w, shapes["same"].outliers) == (None, 0)


def test_tau_b_counts_ties(frame, found):
    first, second = (
        np.sign(np.subtract.outer(*[frame[n].to_numpy()] * 2)) for n in ("lead", "skewed")
    )
    expected = (first * second).sum() / np.sqrt(abs(first).sum() * abs(second).sum())
    assert found.kendall[0].tau == pytest.approx(expected)
    assert found.kendall[-1].tau is None


def test_granger_finds_the_direction_in_the_order_of_time(found):
    p = {(test.cause, test.effect): test.p for test in found.granger}
    assert p["lead", "follow"] < 1e-9 < 0.01 < p["follow", "lead"]


def test_the_page_keeps_text_as_text_and_names_nobody(found):
    page = tables.as_html(found)
    assert "&lt;img src=x&gt;" in page
    assert "<svg" in page
    assert not any(text in page for text in ("<script", "<img", "a@b.org"))


def test_no_column_of_people_shows_a_value_but_a_members_flag_does():
    ids = {"user": "ann", "Card number": 73_731, "contact": "ann@x.org", "member": [0, 1] * 5}
    found = tables.explore(pd.DataFrame(ids), "member")
    assert [column.name for column in found.numbers] == ["member"]
    assert [column.commonest for column in found.categories] == [{}] * 3


@pytest.mark.parametrize("rows", [1, 3])
def test_a_tiny_table(frame, rows):
    found = tables.explore(frame[:rows], ["lead", "follow"])
    assert {test.p for test in found.granger} == {None}
    assert "no test" in tables.as_html(found)
