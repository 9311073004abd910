"""How large a file may be."""

MAX_BYTES = 500_000_000
MAX_CELLS = 50_000_000

_ADVICE = "load the table yourself and call Panel.from_wide or Panel.from_long."


def require_bytes(size: int, verb: str) -> None:
    """Refuse a file that `verb` ("is", "unpacks to") more than the limit."""
    if size > MAX_BYTES:
        raise ValueError(
            f"The file {verb} {size / 1e6:,.0f} MB, over the limit of {MAX_BYTES / 1e6:,.0f} MB. "
            f"To go on, {_ADVICE}"
        )


def require_cells(n_rows: int, n_columns: int) -> None:
    """Refuse a table whose rectangle is too large, however little of it is filled."""
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(
            f"The table spans {n_rows:,} rows and {n_columns:,} columns, over the limit of "
            f"{MAX_CELLS:,} cells. Delete any stray cells far from the data, or {_ADVICE}"
        )
