from datetime import UTC, datetime

import numpy as np
import pytest

DAY = datetime(2026, 3, 14, tzinfo=UTC).timestamp()
MOMENT = datetime(2026, 3, 14, 18, 5, tzinfo=UTC).timestamp()


def file(*cells):
    return "user\titem\tdate\n" + "".join(f"u\ta\t{cell}\n" for cell in cells)


def test_spellings_of_a_day(read):
    cells = ["2026-03-14", "2026/3/14", "14.03.2026", "14/3/26", "14-Mar-26", "March 14th, 2026"]
    assert read(file(*cells, "Saturday, 14 March 2026")).time.tolist() == [DAY] * 7


def test_spellings_of_a_moment(read):
    cells = ["2026-03-14 18:05:00", "2026-03-14T18:05:00Z", "2026-03-14T19:05:00.123+01:00"]
    cells += ["2026-03-14 13:05:00 -0500", "2026-03-14 06:05 PM", "3/14/2026 6:05:00 pm"]
    assert read(file(*cells, "Sat, 14 Mar 2026 18:05:00 GMT")).time.tolist() == [MOMENT] * 7


def test_plain_clocks_beside_days_without_one(read):
    times = read(file("14/03/2026 18:05:00", "14/03/2026 0:00:09", "14/03/2026", "")).time
    np.testing.assert_array_equal(times, [MOMENT, DAY + 9, DAY, np.nan])


@pytest.mark.parametrize(
    ("cell", "time"),
    [
        (int(MOMENT), MOMENT),
        (int(MOMENT) * 1000, MOMENT),
        (int(MOMENT) * 10**6, MOMENT),
        (20260314, DAY),
        (20260314180500, MOMENT),
        (46095.5, DAY + 43_200),
    ],
)
def test_numbers(read, cell, time):
    np.testing.assert_array_equal(read(file(cell, "")).time, [time, np.nan])


def test_one_date_settles_the_order_of_all(read):
    assert read(file("03/04/2026", "03/14/2026")).time[0] == DAY - 10 * 86_400
    assert read(file("04/03/2026", "14/03/2026")).time[0] == DAY - 10 * 86_400


def test_the_option_settles_the_order(read):
    assert read(file("03/04/2026"), dates="mdy").time[0] == DAY - 10 * 86_400
    assert read(file("26/03/14"), dates="ymd").time[0] == DAY
    assert read(file("18h05 2026.073"), dates="%Hh%M %Y.%j").time[0] == MOMENT


@pytest.mark.parametrize(
    ("cells", "dates", "message"),
    [
        (["01/01/2026", "03/04/2026"], None, "line 3: '03/04/2026' in 'date' is a date with"),
        (["14/03/2026", "03/14/2026"], None, "line 3: '03/14/2026' in 'date' has day and month"),
        (["2026-02-30 10:00:00"], None, "is not a date"),
        (["2026-03-14 25:00"], None, "is not a date"),
        (["14/03/2026 24:00:00"], None, "is not a date"),
        (["2026-03-14 10:00 EST"], None, "is not a date"),
        (["yesterday"], None, "is not a date"),
        (["inf"], None, "is not a date"),
        (["03/14/2026"], "dmy", "is not a dmy date"),
        (["03/14/2026"], "%Y", "is not a date like '%Y'"),
        (["03/14/2026"], "american", "--dates must be"),
    ],
)
def test_refusals(refusal, cells, dates, message):
    assert message in refusal(file(*cells), dates=dates)
