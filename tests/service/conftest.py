import os
import secrets
import sys
from types import SimpleNamespace

import pytest
import sqlalchemy as sql
from forking import Forked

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


@pytest.fixture(scope="session")
def run(run, tmp_path_factory):
    """As elsewhere, but the command's process is forked. `run.cold` starts a new interpreter."""

    def forked(*arguments, code=0, env=None):
        folder = tmp_path_factory.mktemp("run")
        outputs = {name: folder / name for name in ("stdout", "stderr")}
        ended = Forked([sys.executable, "-m", "hushrec", *arguments], env=env, **outputs).wait()
        done = SimpleNamespace(**{name: path.read_text("utf-8") for name, path in outputs.items()})
        assert ended == code, done.stderr
        return done

    forked.cold = run
    return forked
