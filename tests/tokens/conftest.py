import pytest
from service.conftest import new_database  # noqa: F401
from tokens.vendors import Vendors


@pytest.fixture(scope="module")
def vendors(tmp_path_factory):
    with Vendors(tmp_path_factory.mktemp("vendors")) as vendors:
        yield vendors
