"""The table in a Parquet file, which already has headings and types."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from . import limits

SUFFIXES = (".parquet", ".pq")


def parquet_table(path: Path) -> pd.DataFrame:
    """The file's table, with any saved index as its first columns."""
    try:
        metadata = pq.read_metadata(path)
        limits.require_cells(metadata.num_rows, metadata.num_columns)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        limits.require_bytes(sum(group.total_byte_size for group in groups), "unpacks to")
        table = pd.read_parquet(path)
    except pa.ArrowException as error:
        raise ValueError(f"The file is empty, damaged or not Parquet: {error}") from error
    if table.index.name is not None or not table.index.equals(pd.RangeIndex(len(table))):
        repeats_a_column = table.index.name in table.columns
        table = table.reset_index(drop=repeats_a_column)
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))
