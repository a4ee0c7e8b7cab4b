import os
import secrets

import pytest
import sqlalchemy as sql

POSTGRES = os.environ.get("HUSHREC_TEST_POSTGRES")


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def new_database(request):
    """Gives the setting for a new, empty database. Every test that uses it runs on both kinds."""
    if request.param == "sqlite":
        yield str
        return
    if not POSTGRES:
        pytest.skip("set HUSHREC_TEST_POSTGRES to the URL of a user who may create databases")
    url, names = sql.make_url(POSTGRES), []
    engine = sql.create_engine(url.set(drivername="postgresql+psycopg"))
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as server:

        def new():
            names.append(f"hushrec_test_{secrets.token_hex(8)}")
            server.exec_driver_sql(f"CREATE DATABASE {names[-1]}")
            return url.set(database=names[-1]).render_as_string(hide_password=False)

        yield new
        for name in names:
            server.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    engine.dispose()
