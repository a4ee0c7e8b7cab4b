import pytest

from hushrec.data.read_events import read_events
from hushrec.errors import InputError


@pytest.fixture
def read(write):
    return lambda content, name="events.csv", **options: read_events(
        write(content, name), **options
    )


@pytest.fixture
def refusal(read):
    def refusal(*arguments, **options):
        with pytest.raises(InputError) as caught:
            read(*arguments, **options)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return refusal


@pytest.fixture
def pairs():
    def pairs(events, catalog=None):
        histories = events.histories(catalog)
        entries = histories.interest.todok().items()
        return {(histories.users[u], histories.items[i]): weight for (u, i), weight in entries}

    return pairs
