"""Protected tables, click prediction and loyalty. Names are imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hushrec.data.read_table import Format as Format
    from hushrec.tables.activity import Activity as Activity
    from hushrec.tables.activity_file import read_activity as read_activity
    from hushrec.tables.comparing import compare as compare
    from hushrec.tables.drafting import draft_schema as draft_schema
    from hushrec.tables.exploring import explore as explore
    from hushrec.tables.key import Key as Key
    from hushrec.tables.loyalty import assess_loyalty as assess_loyalty
    from hushrec.tables.model import TableModel as TableModel
    from hushrec.tables.model import load as load
    from hushrec.tables.pages import as_html as as_html
    from hushrec.tables.protecting import protect as protect
    from hushrec.tables.schema import Schema as Schema
    from hushrec.tables.training import evaluate as evaluate
    from hushrec.tables.training import train as train

_HOMES = {
    "Activity": "tables.activity",
    "Format": "data.read_table",
    "Key": "tables.key",
    "Schema": "tables.schema",
    "TableModel": "tables.model",
    "as_html": "tables.pages",
    "assess_loyalty": "tables.loyalty",
    "compare": "tables.comparing",
    "draft_schema": "tables.drafting",
    "evaluate": "tables.training",
    "explore": "tables.exploring",
    "load": "tables.model",
    "protect": "tables.protecting",
    "read_activity": "tables.activity_file",
    "train": "tables.training",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'hushrec.tables' has no attribute {name!r}")
    return getattr(import_module(f"hushrec.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
