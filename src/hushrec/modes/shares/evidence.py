"""The releases that a model was fitted to, as the arrays that its file keeps."""

from collections.abc import Sequence
from dataclasses import replace

from hushrec.models.file import Arrays, json_array
from hushrec.protocols.shares.release import Release


def pack(releases: Sequence[Release]) -> Arrays:
    headers = [replace(release, totals=None) for release in releases]  # type: ignore[arg-type]
    totals = {f"totals.{k}": release.totals for k, release in enumerate(releases)}
    return {"releases": json_array(headers), **totals}
