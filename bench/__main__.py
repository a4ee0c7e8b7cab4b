"""Measure hushrec beside its peers, in one run: python bench [--data DIR] [PART ...]"""

import argparse
import importlib
import os
import platform
import tempfile
from pathlib import Path

PARTS = (
    "speed",
    "nodes",
    "reading",
    "quality",
    "hard_data",
    "serving",
    "pooled",
    "consent",
    "browser",
    "encrypted",
    "tokens",
    "cohorts",
    "tables",
    "choosing",
    "audits",
    "scale",
    "endurance",
    "peers",
    "installs",
    "vectors",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--data", type=Path, help="has NAME/train.csv.gz and NAME/test.csv.gz")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}; choose from {', '.join(PARTS)}")
    for name in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":  # before numpy is imported
        os.environ.pop(name, None)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    for part in arguments.parts or PARTS:
        print(f"\n| {part} | |\n| --- | --- |")
        with tempfile.TemporaryDirectory() as scratch:
            for row in importlib.import_module(part).measure(arguments.data, Path(scratch)):
                print("| {} | {} |".format(*row), flush=True)


main()
