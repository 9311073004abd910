"""The table in a file of JSON records, one after another or in a list."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..names import show, show_all
from . import limits
from .spelling import tidy
from .table import Table

_NOT_SPACE = re.compile(r"\S")


def records_table(text: str) -> Table:
    """A row for each record and a column for each key. Nested keys are joined by dots."""
    records = list(_documents(text))
    if len(records) == 1:
        # A list may stand alone, or beside other facts about the export.
        (whole,) = records
        parts = whole.values() if isinstance(whole, dict) else [whole]
        lists = [part for part in parts if isinstance(part, list) and part]
        lists = [part for part in lists if isinstance(part[0], dict)]
        if len(lists) == 1:
            records = lists[0]
        elif isinstance(whole, dict) and all(isinstance(part, dict | list) for part in parts):
            raise ValueError(
                f"JSON must hold records in one list, or one on each line; this is one object "
                f"with the keys {show_all(whole)}. From pandas, save it with "
                "reset_index().to_json(path, orient='records')."
            )
    flat = []
    for number, record in enumerate(records, start=1):
        if not isinstance(record, dict):
            raise ValueError(
                f'JSON must hold records, such as {{"item": 1, "expert": "ann", "label": 4}}; '
                f"number {number} is {json.dumps(record)[:60]}."
            )
        flat.append(_once_each(list(_flattened(record, ""))))
    keys = list(dict.fromkeys(key for record in flat for key in record))
    limits.require_cells(len(flat), len(keys))
    cells = np.array([[record.get(key) for key in keys] for record in flat], dtype=object)
    table = Table.of(cells, range(1, len(flat) + 1))
    return replace(table, columns=pd.Index([tidy(key) for key in keys], dtype="str"))


def _documents(text: str) -> Iterator[Any]:
    # A constant such as NaN stays a word, and is then read as it would be in any other file.
    decoder = json.JSONDecoder(object_pairs_hook=_once_each, parse_constant=str)
    end = 0
    while start := _NOT_SPACE.search(text, end):
        try:
            document, end = decoder.raw_decode(text, start.start())
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError(f"The file is not valid JSON: {error}.") from error
        yield document


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = pd.Index([key for key, _ in pairs])
        raise ValueError(f"A record has the key {show(keys[keys.duplicated()][0])} twice.")
    return record


def _flattened(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, json.dumps(value) if isinstance(value, bool | list) else value
