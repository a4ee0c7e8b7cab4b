"""scikit-learn and statsmodels are an extra, and slow to import, so each is loaded when used."""

from importlib import import_module
from typing import Any

from hushrec.errors import missing_extra


def library(name: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError:
        raise missing_extra("Learning from a table", "tables") from None
