"""What every model of every mode must do."""

import pandas as pd
import pytest
from msgspec.structs import replace

import hushrec

KINDS = [
    *(("exact", name) for name in ("ease", "rp3beta", "popular", "content")),
    *(("shares", name) for name in ("ease", "popular", "content")),
    *(("consent", name) for name in ("ease", "pearson", "clusters", "neighbours", "popular")),
    ("tokens", "tokens"),
    *(("cohorts", name) for name in ("tree", "projection", "hyrec")),
]
HISTORY = ["b1", "b2", "b3"]


@pytest.fixture(scope="module")
def catalog(books):
    changes = {
        "b4": {"hidden": True},
        "b1": {"related": ("b300", "b4", "gone"), "aliases": ("copy",)},
    }
    new = hushrec.Item("new", "Return to the Vicarage Gate", categories=("crime",))
    return hushrec.Catalog([new, *(replace(item, **changes.get(item.id, {})) for item in books)])


@pytest.fixture(scope="module", params=KINDS, ids="-".join)
def model(request, loans, catalog):
    mode, name = request.param
    return hushrec.train(loans, mode=mode, model=name, catalog=catalog)


def ids(results):
    return [result.item for result in results]


def test_a_list_is_full_ordered_and_new_to_the_reader(model):
    results = model.recommend(HISTORY, n=50)
    assert len(set(ids(results)) - set(HISTORY)) == 50
    scores = [result.score for result in results]
    assert scores == sorted(scores, reverse=True)
    everything = model.scores(HISTORY)
    assert scores == [everything[model.catalog.positions[item]] for item in ids(results)]


def test_a_hidden_item_is_in_no_list(model):
    everything = model.recommend(HISTORY, n=10**12, include_seen=True, pins=["b4"])
    assert set(ids(everything)) == set(model.catalog.ids) - {"b4"}


def test_filters_come_before_the_cut(model):
    everything = ids(model.recommend(HISTORY, n=1000))
    nature = [item for item in everything if model.catalog[item].categories == ("nature",)]
    assert ids(model.recommend(HISTORY, categories=["Nature"], exclude=nature[:2])) == nature[2:12]
    assert (
        ids(model.recommend(HISTORY, candidates=[*everything[:-3:-1], "b1", "?"]))
        == everything[-2:]
    )
    assert model.recommend(HISTORY, candidates=[]) == []


def test_pages_join_up(model):
    options = {"pins": ["b200", "b100"], "boosts": {"b50": 3}}
    pages = [model.recommend(HISTORY, n=7, offset=start, **options) for start in (0, 7, 14)]
    assert [result for page in pages for result in page] == model.recommend(HISTORY, 21, **options)
    assert [(r.item, r.source) for r in pages[0][:2]] == [("b200", "pinned"), ("b100", "pinned")]


def test_an_empty_or_unknown_history_gets_the_popular_list(model):
    popular = model.recommend([])
    assert model.recommend(["unknown"]) == popular
    assert {(result.source, *result.because) for result in popular} == {("popular",)}
    counts = [model.weights.popularity[model.catalog.positions[item]] for item in ids(popular)]
    assert counts == sorted(counts, reverse=True)
    assert ids(model.recommend([], boosts={popular[9].item: 1000}))[0] == popular[9].item


def test_order_repeats_and_aliases_do_not_change_a_list(model):
    assert ids(model.recommend(["b1", "copy", "b2", "b2", "b3"])) == ids(model.recommend(HISTORY))
    assert ids(model.recommend(dict.fromkeys(HISTORY, 1.0))) == ids(model.recommend(HISTORY))


def test_fixed_links_lead_the_similar_items(model):
    similar = ids(model.similar("copy", n=5))
    assert similar[0] == "b300"
    assert len(set(similar) - {"b1", "b4"}) == 5


def test_a_personal_model_follows_taste_and_says_why(model):
    results = model.recommend(HISTORY, n=5)
    if model.card.model == "popular":
        assert {result.source for result in results} == {"popular"}
        return
    assert sum(model.catalog[item].categories == ("crime",) for item in ids(results)) >= 4
    assert results[0].because
    assert set(results[0].because) <= set(HISTORY)


def test_a_product_added_yesterday_is_recommended_from_its_text(model):
    found = {result.item: result for result in model.recommend([*HISTORY, "b5"], n=20)}
    if model.card.model == "popular":
        assert all(result.source != "text" for result in found.values())
        return
    assert found["new"].source == "text"
    assert set(ids(model.similar("new", n=5))) & {"b1", "b2", "b3", "b5"}


def test_lists_for_everyone_match_single_lists(model):
    disliked = model.recommend(HISTORY)[0].item
    events = pd.DataFrame(
        {
            "user": ["u", "u", "u", "u", "v"],
            "item": ["copy", "b2", "b3", disliked, "unknown"],
            "event": ["loan", "loan", "loan", "dislike", "loan"],
        }
    )
    frame = model.recommend_all(events, n=4)
    assert list(frame.columns) == ["user", "item", "rank", "score"]
    assert frame["rank"].tolist() == [1, 2, 3, 4] * 2
    expected = model.recommend(HISTORY, 4, exclude=[disliked]) + model.recommend([], 4)
    assert frame["item"].tolist() == ids(expected)


def test_a_saved_model_gives_the_same_lists(model, tmp_path):
    model.save(tmp_path / "books.hush")
    loaded = hushrec.load(tmp_path / "books.hush")
    assert loaded.recommend(HISTORY, n=30) == model.recommend(HISTORY, n=30)
    assert (loaded.card, loaded.catalog.items) == (model.card, model.catalog.items)
    assert loaded.guarantee.private == (model.mode == "shares")
    assert loaded.holds_histories == (model.card.model in ("pearson", "projection", "hyrec"))
