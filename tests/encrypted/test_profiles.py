"""Profiles, their check, their columns, and what a device makes of an answer."""

import numpy as np
import pytest
from encrypted import plain
from hypothesis import given
from hypothesis import strategies as st

from hushrec import Catalog, Item
from hushrec.crypto.streams import fresh_seed
from hushrec.modes.encrypted.answered import AnsweredModel, Tally, public_contents
from hushrec.protocols.encrypted import profile
from hushrec.protocols.encrypted.columns import Columns, still_meant
from hushrec.protocols.encrypted.profile import FIELD, SCALE
from hushrec.protocols.pair import Terms

HONEST = plain.profiles(1, 30, ratings=True)[0]


def passes(halves, shape=HONEST.shape):
    first, second = profile.masked_half(halves[0], shape[0]), profile.seeded_half(halves[1], shape)
    factors = profile.factors_for(fresh_seed(), b"upload", shape[0])
    openings = first.opening(factors), second.opening(factors)
    verdicts = first.verdict(*openings), second.verdict(*openings)
    return profile.in_range(first.profile) and profile.is_valid(factors, *verdicts)


@given(st.lists(st.tuples(st.floats(0, 1), st.sampled_from([0, 0.5, 3, 5, 100])), min_size=1))
def test_any_history_makes_a_profile_that_passes(entries):
    made = profile.profile_of(*np.array(entries).T)
    assert (made**2).sum(axis=1).tolist() == [SCALE**2] * 2
    assert passes(profile.split(made), made.shape)


def changed(**entries):
    cheat = HONEST.copy()
    for place, value in entries.values():
        cheat[place] = value
    return cheat


@pytest.mark.parametrize(
    "cheat",
    [
        2 * HONEST,
        changed(one=((0, 0), HONEST[0, 0] + 1)),
        changed(huge=((1, -1), 2**32)),  # its square is 0 in 64 bits
        changed(past_the_range=((0, 0), -(2**62))),
        np.pad([[SCALE, SCALE], [0, 0]], [(0, 0), (0, 36)]),  # both blocks' norm in the taste
    ],
)
def test_a_profile_of_another_norm_fails_even_with_a_true_proof(cheat):
    assert not passes(profile.split(cheat))


def test_a_changed_proof_or_seed_fails():
    first, second = profile.split(HONEST)
    assert not passes((first[:16] + bytes(16) + first[32:], second))
    assert not passes((first, fresh_seed()))


def test_what_the_check_opens_is_not_a_multiple_of_the_profile():
    first, second = profile.split(HONEST)
    halves = profile.masked_half(first, 2), profile.seeded_half(second, HONEST.shape)
    factors = profile.factors_for(b"secret", b"upload", 2)
    opened = {sum(pair) % FIELD for pair in zip(*(h.opening(factors) for h in halves), strict=True)}
    assert len(opened) == HONEST.size > 2 * len(set(HONEST.ravel()))
    assert factors == profile.factors_for(b"secret", b"upload", 2)  # or a retry would show it


def test_an_item_keeps_its_column_and_a_reused_column_is_blank_in_older_profiles():
    first = Columns().following(Catalog.of_ids("abc"), 3)
    assert first.following(Catalog.of_ids("abcd"), 3) is first
    mistake = first.following(Catalog.of_ids("z"), 4)
    assert still_meant(mistake.following(Catalog.of_ids("abc"), 4).since, 1)[:3].all()
    renamed = Catalog([Item("a"), Item("c2", aliases=("c",)), Item("d"), Item("e")])
    second = first.following(renamed, 4)
    assert second.items == ["a", "e", "c2", "d"]
    assert still_meant(second.since, first.edition).tolist() == [True, False, True, False]
    popular = Catalog([Item("a"), Item("e", popularity=1), Item("z", popularity=9)])
    assert second.following(popular, 2).items == ["z", "e"]


def test_a_device_ranks_and_predicts_from_its_neighbours_sums():
    catalog, terms = Catalog.of_ids("abcde"), Terms(plain.BUDGET, ratings=True)
    totals = np.array([3000, 0, 2000, 5000, 9000, 2500, 0, -1500, 0, 0, 200])
    model = AnsweredModel(public_contents(catalog, terms))
    assert model.predict({"d": 4}, ["a"]) == [None]
    model.tally = Tally.of(totals, [*"abcd", ""], catalog, terms)
    listed = model.recommend(["d"], 3)
    assert [(r.item, r.source) for r in listed[:2]] == [("a", "people"), ("c", "people")]
    assert listed[2].source == "popular"
    liked, unrated, disliked, unknown = model.predict({"d": 4, "e": 2}, [*"abc", "?"])
    assert (4 >= liked > 3.7, unrated, 2 <= disliked < 2.4, unknown) == (True, 3, True, None)
