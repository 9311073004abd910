"""Crowd workers' guesses of the rating behind a film review."""

from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from ..data.panel import Panel
from .dataset import Dataset
from .download import fetch

URL = (
    "https://raw.githubusercontent.com/fmpr/MA-sLDAr/"
    "c1bb161a5cd89a260f47b9899950e6cd59379ba4/MovieReviews/"
)
CHECKSUMS = {
    "answers.txt": "9c82c808a80529df0f5e9269cb68dae9b55f96a13a9fa47257fde6fb9091d423",
    "data_train_amt.txt": "6cf30515bbb071cf978a23b5494da7c09a9ac27681ab46f09124829941323b16",
    "labels_train_amt.txt": "298a85a454a3c08c1e88ce7503b66309857be6c267bcf753503631d893f0b7e5",
    "data_test.txt": "4b561a2e300acfd54b8fbb0134b9158e430eb2e5ce871aa87ecc2a52824cce4a",
    "labels_test.txt": "1cbe2e3b037b42c2bf6eb4a004fb1a34b2cfeaa8f8189c988025ae9096b01c99",
}
CREDIT = (
    "Rodrigues, Lourenço, Ribeiro and Pereira, IEEE TPAMI, 2017; github.com/fmpr/MA-sLDAr. "
    "The repository is under GPL-3.0 and states no separate terms for the data."
)

_NO_ANSWER = 999999999


def movie_reviews(
    *, n_components: int = 100, cache: str | PathLike[str] | None = None, base_url: str = URL
) -> Dataset:
    """Fetch 7,440 ratings of 1,500 film reviews by 135 crowd workers, on a scale of 0 to 1.

    The data are by Rodrigues, Lourenço, Ribeiro and Pereira (IEEE TPAMI, 2017). A further 3,506
    reviews with no crowd labels are in `test_features` and `test_truth`.

    Parameters
    ----------
    n_components : int
        The number of features, or 0 for none. They are the leading singular components of the
        reviews' log tf-idf word counts, fitted on the 1,500 labelled reviews only.
    cache : path, optional
        The folder for the files, 6 MB in all. By default, one in the user's cache folder.
    base_url : str
        The folder that serves the files.
    """
    if n_components < 0:
        raise ValueError(f"n_components must be 0 or more; got {n_components}.")
    paths = fetch(CHECKSUMS, base_url, cache)
    answers = np.loadtxt(paths["answers.txt"])
    truth = np.loadtxt(paths["labels_train_amt.txt"])
    test_truth = np.loadtxt(paths["labels_test.txt"])

    n_items, n_workers = answers.shape
    items = pd.RangeIndex(1, n_items + len(test_truth) + 1, name="item")
    workers = pd.Index([f"w{j + 1:03d}" for j in range(n_workers)], name="expert")
    labels = pd.DataFrame(answers, items[:n_items], workers).replace(_NO_ANSWER, np.nan)
    features = pd.DataFrame(index=items)
    if n_components:
        counts = _word_counts(paths["data_train_amt.txt"], paths["data_test.txt"])
        names = [f"svd{k + 1}" for k in range(n_components)]
        features = pd.DataFrame(_components(counts, n_items, n_components), items, names)
    return Dataset(
        panel=Panel.from_wide(labels, experts=list(workers), features=features.iloc[:n_items]),
        truth=pd.Series(truth, items[:n_items], name="truth"),
        credit=CREDIT,
        test_features=features.iloc[n_items:],
        test_truth=pd.Series(test_truth, items[n_items:], name="truth"),
    )


def _word_counts(*paths: Path) -> sparse.csr_array:
    """Reviews × words, from lines of the form ``n_words word:count word:count ...``."""
    lines = [line for path in paths for line in path.read_text("ascii").splitlines()]
    pairs = [np.array(line.replace(":", " ").split()[1:], dtype=np.int32) for line in lines]
    words, counts = np.concatenate(pairs).reshape(-1, 2).T
    reviews = np.repeat(np.arange(len(lines), dtype=np.int32), [len(p) // 2 for p in pairs])
    return sparse.csr_array((counts.astype(float), (reviews, words)))


def _components(counts: sparse.csr_array, n_training: int, n_components: int) -> np.ndarray:
    # Imported here because scikit-learn is slow to load.
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.pipeline import make_pipeline

    pipeline = make_pipeline(
        TfidfTransformer(sublinear_tf=True), TruncatedSVD(n_components, random_state=0)
    )
    return pipeline.fit(counts[:n_training]).transform(counts)
