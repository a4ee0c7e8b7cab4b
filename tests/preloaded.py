"""What the processes in forking.py begin with. Nothing here may start a thread."""

import gc
from contextlib import suppress
from importlib import import_module

from numba.core.registry import cpu_target

from hushrec.registry import SERVED_MODES, served_modes

for mode in SERVED_MODES:
    served_modes(mode)
for name in (
    *("hushrec.api", "hushrec.cli", "hushrec.service.server", "hushrec.store.backup"),
    *("litestar.plugins.attrs", "litestar.plugins.pydantic", "psycopg", "pandas", "pytest"),
    *("sqlalchemy.dialects.postgresql", "sqlalchemy.dialects.sqlite", "httpcore", "uvloop"),
    *("alembic.command", "alembic.config"),
):
    with suppress(ImportError):
        import_module(name)
cpu_target.target_context.refresh()  # as the first call of a compiled loop would
gc.freeze()  # or each process's collector would copy every page
