"""Run the WEAR paper's study and print its tables as Markdown. A stopped run resumes."""

import argparse
from itertools import product
from pathlib import Path

from .data import EXPERIMENTS, REAL_SETS
from .methods import LEARNERS, Unit
from .report import report
from .results import Results
from .run import run_study, workers


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.paper_study",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--repetitions", type=int, default=5, help="the paper has 100")
    add("--trees", type=int, default=50, help="the forest's size; the paper has 500")
    add("--share", type=float, default=1.0, help="the share of the paper's items to use")
    add("--data", type=Path, help="the folder of the real sets; without it they are not run")
    add("--jobs", type=int, default=1, help="worker processes")
    add("--dask", action="store_true", help="make the workers a local Dask cluster")
    add("--cache", type=Path, default=Path(".cache/paper_study"), help="where results are kept")
    add("--fresh", action="store_true", help="discard kept results, as after a change to the code")
    options = parser.parse_args(arguments)
    if options.repetitions < 2:
        parser.error("standard errors need at least 2 repetitions")
    if not 0 < options.share <= 1:
        parser.error("--share must be above 0 and at most 1")

    data_sets = list(EXPERIMENTS)
    if options.data is not None:
        data_sets += REAL_SETS
        for (subfolder, _), name in product(REAL_SETS.values(), ["features.csv", "truth.csv"]):
            if not (options.data / subfolder / name).is_file():
                parser.error(f"--data lacks {subfolder}/{name}")
    # Repetition by repetition, so that a stopped run can be reported with fewer of them.
    units = [
        Unit(data, learner, repetition, options.trees, options.share)
        for repetition, data, learner in product(range(options.repetitions), data_sets, LEARNERS)
    ]
    with workers(options.jobs, dask=options.dask):
        records = run_study(units, options.data, options.cache, fresh=options.fresh)
    print(report(Results(records)))


if __name__ == "__main__":
    main()
