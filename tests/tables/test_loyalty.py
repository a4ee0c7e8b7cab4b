import numpy as np
import pandas as pd
import pytest

from hushrec import InputError, tables
from hushrec.tables.activity import DAY, as_frame, features


@pytest.fixture(scope="module")
def events():
    """Each customer comes at a steady rate of their own."""
    rng = np.random.default_rng(0)
    customer = np.repeat(np.arange(900), rng.poisson(rng.gamma(1.2, 4, 900)))
    kind = rng.choice(["login", "view", "purchase"], len(customer))
    time = rng.integers(360 * DAY, size=len(customer))
    return pd.DataFrame({"customer": customer, "time": time, "kind": kind, "amount": 9.5})


def assess(events, **options):
    return tables.assess_loyalty(tables.Activity(**dict(events.items())), **options)


@pytest.fixture(scope="module")
def found(events):
    return assess(events, smallest=60, cutoff=270 * DAY)


def test_it_ranks_and_is_calibrated(found):
    assert found.auc > 0.65
    assert found.calibration_error < 0.06
    assert found.log_loss < found.constant.log_loss


def test_no_rule_or_bar_stands_on_too_few(found):
    groups = [found.rules, found.calibration, *found.chart.values()]
    assert min(group.customers for each in groups for group in each) >= 60
    assert {sum(group.customers for group in each) for each in groups} == {len(found.customers)}
    assert np.bincount([c.rule for c in found.customers]).tolist() == [
        r.customers for r in found.rules
    ]


def test_features_come_only_from_before_the_cutoff(events, found):
    later = events["time"] >= 270 * DAY
    changed = events.assign(
        kind=events["kind"].mask(later, "referral"), amount=np.where(later, 1e6, 9.5)
    )
    assert assess(pd.concat([changed, changed[later]]), smallest=60, cutoff=270 * DAY) == found


def test_features_from_a_file(write):
    path = write(
        "Customer;Date;Event;Order;Qty;Price\n"
        "17850.0;2026-01-01;Log in;;;\n17850;2026-01-01;view;;;\n17850;2026-01-02;referral;;;\n"
        "17850;2026-01-03;purchase;A;2;1,5\n17850;2026-01-03;purchase;A;1;10\n"
        "17850;2026-01-05;purchase;B;1;4\n17850;2026-01-06;review;;;\n"
        "17850;2026-01-08;purchase;C;-1;4\n;2026-01-08;view;;;\n17850;2026-01-10;purchase;D;1;99\n"
    )
    activity = tables.read_activity(path)
    found = features(as_frame(activity, {}), pd.Timestamp("2026-01-10").timestamp())
    counts = {"logins": 1, "views": 1, "referrals": 1, "feedback": 1, "purchases": 2, "spend": 13}
    assert found.to_dict("index") == {
        "17850": counts | {"active_days": 5, "recency": 4, "tenure": 9}
    }
    assert activity.skipped == {"no user": 1}


@pytest.mark.parametrize(("name", "spend"), [("Order total", 60), ("Line total", 90)])
def test_an_orders_total_counts_once(name, spend):
    lines = {"customer": "a", "date": "2026-01-02", "order": [1, 1, 2], name: 30}
    assert tables.read_activity(pd.DataFrame(lines)).amount.sum() == spend


def test_refusals(events):
    lost = pd.DataFrame({"customer": ["a"], "date": "2026-01-02", "status": "lost"})
    with pytest.raises(InputError, match="say what the kind 'lost' counts as"):
        tables.read_activity(lost, counted_as={"lost": "nothng"})
    with pytest.raises(InputError, match="--count scan=view"):
        assess(events.assign(kind="scan"))
    with pytest.raises(InputError, match="fewer than 40 customers"):
        assess(events, days=400)
    with pytest.raises(InputError, match="not known who returned"):
        assess(events, cutoff=300 * DAY)
    with pytest.raises(InputError, match="no customer returned"):
        assess(events, now=900 * DAY)
    with pytest.raises(InputError, match="a time in seconds"):
        assess(events.assign(time=np.nan))
