"""The Gram matrix of shares, against plain arithmetic."""

import numpy as np
import pytest

from hushrec.crypto import gram, tiles


def exact(rows):
    product = rows.astype(object).T @ rows.astype(object)
    return (product % gram.TILED_MODULUS)[np.triu_indices(rows.shape[1])].tolist()


@pytest.mark.parametrize(
    ("people", "width", "widest_group"),
    [(1, 1, 640), (1100, 17, 640), (33, 275, 640), (2100, 37, 10), (40, 150, 20), (9000, 9, 1)],
)
def test_it_adds_and_subtracts_the_widest_shares_exactly(people, width, widest_group, monkeypatch):
    monkeypatch.setattr(gram, "_WIDEST_GROUP", widest_group)
    rows = np.random.default_rng(0).integers(-(2**59), 2**60, (people, width + 8))
    sums = gram.TiledGram(width)
    for part, sign in (rows, 1), (rows[:15], -1), (rows[:3], 1):
        sums.add(part, sign)
    assert sums.total().tolist() == exact(np.concatenate([rows[:3], rows[15:]])[:, :width])


def test_a_full_block_over_the_usual_working_set_is_exact():
    rows = np.random.default_rng(0).integers(-(2**59), 2**60, (gram.block_rows(4000), 4000))
    sums, picked = gram.TiledGram(4000), np.arange(0, 4000, 129)
    sums.add(rows, 1)
    whole = np.zeros((4000, 4000), np.int64)
    whole[np.triu_indices(4000)] = sums.total()
    assert whole[np.ix_(picked, picked)][np.triu_indices(32)].tolist() == exact(rows[:, picked])


@pytest.mark.parametrize("factor", gram.FACTORS)
def test_the_largest_residues_of_either_sign_do_not_overflow(factor):
    less = np.random.default_rng(0).integers(0, 2, (tiles.DEPTH, 16)) * (np.arange(16) > 7)
    rows, out = (factor // 2 - less) * (-1) ** np.arange(16), np.empty((16, 16), np.int16)
    panel = np.ascontiguousarray(rows.reshape(1, -1, 2, 16).swapaxes(2, 3), np.int16)
    tiles.multiply(panel, panel, factor, out)
    assert out.tolist() == ((rows.T @ rows + factor // 2) % factor - factor // 2).tolist()


@pytest.mark.parametrize("factor", gram.FACTORS)
def test_single_precision_rounds_right_at_the_edge_of_each_residue(factor):
    edges = np.arange(-255, 256) * factor + factor // 2
    assert {tiles.centred(np.float32(value), factor) for value in edges} == {factor // 2}
    assert {tiles.centred(np.float32(value + 1), factor) for value in edges} == {-(factor // 2)}
