"""A made-up library, for trying hushrec without any real person's data."""

from datetime import date, timedelta
from itertools import product
from pathlib import Path

import numpy as np

from hushrec.data.csv_output import save_csv

# For each shelf: the patterns of its titles, and what its series are about.
_SHELVES = {
    "crime": (
        "Murder at the {}|The {} Alibi|Death by the {}|A Witness at the {}|The {} Inquest",
        "Vicarage Gate|Night Ferry|Grand Hotel|Racecourse|Boathouse|Opera|Old Mill|Toll Bridge",
    ),
    "science fiction": (
        "Signal from {}|The {} Colony|Last Orbit of {}|Engines of {}|The {} Paradox",
        "Titan|Vega|Europa|Andromeda|Ceres|Proxima|Neptune|Rigel",
    ),
    "fantasy": (
        "The {} Crown|Heir to the {} Throne|Song of the {} Dragon|The {} Spellbook|The {} Quest",
        "Amber|Frost|Ember|Thorn|Silver|Shadow|Storm|Willow",
    ),
    "romance": (
        "A Summer in {}|Letters from {}|The {} Wedding|Meet Me in {}|Second Chances in {}",
        "Lisbon|Tuscany|Cornwall|Vienna|Provence|Seville|Skye|Bruges",
    ),
    "history": (
        "The Rise of {}|Daily Life in {}|The Fall of {}|Merchants of {}|An Atlas of {}",
        "Byzantium|Carthage|Babylon|Timbuktu|Venice|Angkor|Cusco|Samarkand",
    ),
    "cooking": (
        "{} for Beginners|The Art of {}|Weeknight {}|A Year of {}|{} on a Budget",
        "Bread|Soup|Noodles|Pastry|Curry|Pickles|Salads|Dumplings",
    ),
    "nature": (
        "The Secret Life of {}|A Field Guide to {}|Watching {}|{} in Winter|Saving the {}",
        "Owls|Otters|Bees|Ferns|Whales|Moths|Oaks|Foxes",
    ),
    "children": (
        "Little {} Goes to School|Goodnight, {}|{}'s Birthday|Where Is {}?|{} Learns to Swim",
        "Badger|Penguin|Hedgehog|Tiger|Rabbit|Panda|Tortoise|Duckling",
    ),
}
_SERIES_A_SHELF, _BOOKS_A_SERIES = 8, 5


def write_sample(loans: Path, catalog: Path, readers: int = 4000, seed: int = 0) -> None:
    books = [
        (pattern.format(subject), shelf)
        for shelf, (patterns, subjects) in _SHELVES.items()
        for subject, pattern in product(subjects.split("|"), patterns.split("|"))
    ]
    rows = ((f"b{k + 1}", *book) for k, book in enumerate(books))
    save_csv(catalog, ("item", "title", "categories"), rows)
    save_csv(loans, ("patron", "item", "date"), _loans(readers, np.random.default_rng(seed)))


def _loans(readers: int, random: np.random.Generator) -> list[tuple[str, str, str]]:
    """Each reader favours a few shelves, and a few series on them. Some books are hits."""
    shelves = random.dirichlet(np.full(len(_SHELVES), 0.15), readers) + 0.01
    series = random.gamma(0.4, size=(readers, len(_SHELVES), _SERIES_A_SHELF)) + 0.01
    appeal = random.lognormal(0, 0.6, (len(_SHELVES), _SERIES_A_SHELF, _BOOKS_A_SERIES))
    taste = ((shelves[:, :, None] * series)[..., None] * appeal).reshape(readers, -1)
    favourites = np.argsort(random.exponential(size=taste.shape) / taste, axis=1)
    counts = 2 + random.negative_binomial(3, 0.2, readers)
    days = [str(date(2025, 1, 1) + timedelta(day)) for day in range(365)]
    return [
        (f"p{reader + 1}", f"b{book + 1}", days[day])
        for reader, count in enumerate(counts)
        for book, day in zip(
            favourites[reader, :count], random.integers(365, size=count), strict=False
        )
    ]
