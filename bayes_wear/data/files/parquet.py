"""The table in a Parquet file, which already has headings and types."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from . import limits
from .notation import Vocabulary
from .table import ABSENT, Table


def parquet_table(path: Path) -> Table:
    """The file's table, with any saved index as its first columns."""
    try:
        metadata = pq.read_metadata(path)
        limits.require_cells(metadata.num_rows, metadata.num_columns)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        limits.require_bytes(sum(group.total_byte_size for group in groups), "unpacks to")
        frame = pd.read_parquet(path)
    except pa.ArrowException as error:
        raise ValueError(f"The file is empty, damaged or not Parquet: {error}") from error
    if frame.index.name is not None or not frame.index.equals(pd.RangeIndex(len(frame))):
        repeats_a_column = frame.index.name in frame.columns
        frame = frame.reset_index(drop=repeats_a_column)
    frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))

    codes, stored = np.full(frame.shape, ABSENT), np.full(frame.shape, np.nan)
    texts = ["", "0"]  # the second stands for every stored number, which needs no text of its own
    for position, (_, column) in enumerate(frame.items()):
        if column.dtype.kind in "biuf":
            stored[:, position] = column.to_numpy(float, na_value=np.nan)
        if column.dtype.kind in "iuf":
            codes[column.notna(), position] = 1
        else:
            own_codes, distinct = column.astype("str").fillna("").factorize()
            codes[:, position] = own_codes + len(texts)
            texts += distinct.tolist()
    vocabulary = Vocabulary.of(pd.Series(texts, dtype="str"))
    return Table(frame.index.to_numpy(), frame.columns, codes, stored, vocabulary, frame)
