"""The audit passes the real modes, and fails each of them once a protection is taken away."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import hushrec
from hushrec.auditing import encrypted, floors, shares
from hushrec.cli import app
from hushrec.privacy.noise import discrete_gaussian


@pytest.fixture(autouse=True)
def fewer_trials(monkeypatch):
    monkeypatch.setattr(shares, "TRIALS", 1)
    monkeypatch.setattr(shares, "CYCLES", 1)
    monkeypatch.setattr(floors, "TREES", 12)
    monkeypatch.setitem(encrypted.EFFORT, "bfv", encrypted.Effort(4, 2, 32, 16))


@pytest.fixture(scope="module")
def events():
    random = np.random.default_rng(0)
    people, items = np.nonzero(random.random((200, 120)) < 6 / (np.arange(120) + 20))
    return pd.DataFrame(
        {"user": [f"reader{k}" for k in people], "item": [f"book{k}" for k in items]}
    )


@pytest.fixture
def command(events, tmp_path):
    events.to_csv(path := tmp_path / "events.csv", index=False)
    return lambda *options: CliRunner().invoke(app, ["audit", str(path), *options])


def found(report, test):
    return [finding for finding in report.findings if finding.test == test]


def broken(report):
    return [finding.test for finding in report.findings if not finding.within_promise]


def a_tenth(scale, count, stream):
    return discrete_gaussian(scale / 10, count, stream)


def test_two_exact_models_give_a_history_away(events):
    report = hushrec.audit(events, mode="exact")
    (difference,) = found(report, "difference")
    assert difference.measured.low >= 0.95
    assert difference.popularity.high < 0.5
    assert found(report, "took_part")[0].measured.value == 1
    assert report.epsilon_lower_bound is None


def test_the_real_shares_mode_stays_under_its_epsilon(command):
    """Chance alone fails this a few times in a million."""
    done = command("--json")
    report = json.loads(done.stdout)
    assert (done.exit_code, report["within_promise"], report["epsilon"]) == (0, True, 8)
    assert 2 < report["epsilon_lower_bound"] < 8
    assert {finding["test"] for finding in report["findings"]} == {
        *("difference", "took_part", "shaped_history", "extra_accounts", "server", "rare_items")
    }
    assert "reader" not in done.output
    assert "book" not in done.output


def test_a_tenth_of_the_noise_is_flagged(command, monkeypatch):
    monkeypatch.setattr("hushrec.protocols.shares.tally.discrete_gaussian", a_tenth)
    done = command("--public-items")
    assert done.exit_code == 3
    assert "BROKEN: this mode shows more" in done.stdout
    assert float(done.stdout.split("ε is at least ")[1].split(",")[0]) > 50


def test_a_census_without_noise_and_a_repeated_pad_are_flagged(events, monkeypatch):
    """The census is a small part of the budget, and the pairs round keeps all its noise."""

    def only_for_pairs(scale, count, stream):
        return discrete_gaussian(scale, count, stream) * (scale > 5000)

    monkeypatch.setattr("hushrec.protocols.shares.tally.discrete_gaussian", only_for_pairs)
    monkeypatch.setattr("hushrec.protocols.shares.upload.fresh_seeds", lambda n: [bytes(16)] * n)
    monkeypatch.setattr("hushrec.modes.shares.naming.naming_threshold", lambda *_: 0)
    report = hushrec.audit(events)
    assert report.epsilon_lower_bound > 8
    assert {"server", "rare_items"} <= set(broken(report))


def test_planted_people_who_all_look_alike_raise_no_alarm(events):
    report = hushrec.audit(events, public_items=True, working_set=1)
    assert report.within_promise
    assert found(report, "took_part")[0].measured.low < 0.8


def test_the_real_encrypted_mode_stays_under_its_epsilon(events):
    report = hushrec.audit(events, mode="encrypted")
    assert report.within_promise
    assert 2 < report.epsilon_lower_bound < report.epsilon == 8


def test_encrypted_answers_without_their_noise_or_masks_are_flagged(events, monkeypatch):
    from hushrec.protocols.encrypted import joint, request

    uniform = joint._uniform
    monkeypatch.setattr(request, "discrete_gaussian", a_tenth)
    monkeypatch.setattr("hushrec.protocols.encrypted.profile._MASK_BITS", 1)
    monkeypatch.setattr(  # only the masks on the sum
        joint,
        "_uniform",
        lambda n, *shape: uniform(n, *shape) * (n != request.WIDE or not shape[1:]),
    )
    report = hushrec.audit(events, mode="encrypted")
    assert report.epsilon_lower_bound > 50
    assert broken(report) == ["took_part", "server", "server"]
    assert found(report, "extra_accounts")[0].measured.value > 0.8


@pytest.mark.parametrize("mode", ["consent", "tokens"])
def test_a_floor_stops_a_guest_but_not_extra_accounts(events, mode):
    report = hushrec.audit(events, mode=mode)
    assert report.within_promise
    assert found(report, "shaped_history")[0].measured.high < 0.5
    assert found(report, "extra_accounts")[-1].measured.low > 0.9
    assert found(report, "server")[0].measured.low > 0.9


def test_cohorts_keep_their_promise_which_does_not_stop_extra_accounts(events):
    report = hushrec.audit(events, mode="cohorts")
    assert report.within_promise
    (accounts,) = found(report, "extra_accounts")
    assert accounts.measured.value > 0.8


@pytest.mark.parametrize(
    ("mode", "removed", "tests"),
    [
        ("consent", {"models.floor.FLOOR": 1}, ["shaped_history", "rare_items"]),
        ("tokens", {"protocols.tokens.collections.CONTRIBUTORS": 1}, ["difference"]),
        ("tokens", {"protocols.tokens.collections.FLOOR": 1}, ["rare_items"]),
        (
            "cohorts",
            {
                f"protocols.cohorts.grouping.{name}": value
                for name, value in (("FLOOR", 1), ("_FEWEST_OUT", 0), ("_SHARE_OUT", 0))
            },
            ["difference", "rare_items"],
        ),
    ],
)
def test_a_mode_without_its_protection_is_flagged(events, monkeypatch, mode, removed, tests):
    for name, value in removed.items():
        monkeypatch.setattr(f"hushrec.{name}", value)
    report = hushrec.audit(events, mode=mode)
    assert not report.within_promise
    assert set(tests) <= set(broken(report))


def test_a_large_file_is_sampled_and_says_so(command, monkeypatch):
    plans = hushrec.auditing.PLANS
    monkeypatch.setitem(plans, "exact", plans["exact"]._replace(people=50, items=30))
    done = command("--mode", "exact")
    assert "Tried on 50 of 200 people and the 30 most popular of 120 items" in done.stdout
    assert "reader" not in done.output
    assert "book" not in done.output


@pytest.mark.parametrize(
    ("rows", "options", "reason"),
    [
        (30, {}, "needs 25 people and 6 items"),
        (None, {"mode": "none"}, "no mode 'none'"),
        (None, {"seed": -1}, "0 or more"),
        (None, {"mode": "consent", "epsilon": 1}, "adds no noise"),
        (None, {"scheme": "bfv"}, "is for --mode encrypted"),
    ],
)
def test_what_cannot_be_audited_is_refused(events, rows, options, reason):
    with pytest.raises(hushrec.InputError, match=reason):
        hushrec.audit(events[:rows], **options)
