"""Run a benchmark's parts from the command line, and print each one's table as Markdown."""

import argparse
from collections.abc import Callable

import pandas as pd


def show(part: Callable, table: pd.DataFrame) -> None:
    def text(value: object) -> str:
        if isinstance(value, float):
            return (
                "" if pd.isna(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
            )
        return str(value)

    lines = [["", *table.columns], ["---"] * (table.shape[1] + 1)]
    lines += [
        [name, *row] for name, row in zip(table.index, table.astype(object).values, strict=True)
    ]
    print(f"\n{part.__doc__}\n")
    print("\n".join("| " + " | ".join(map(text, line)) + " |" for line in lines), flush=True)


def run(description: str | None, *parts: Callable[[], pd.DataFrame]) -> None:
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", choices=list(named), help="by default, all of them")
    for name in parser.parse_args().parts or named:
        show(named[name], named[name]())
