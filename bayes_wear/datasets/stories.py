"""HANNA: language models' ratings of stories, beside people's."""

import json
import re
from os import PathLike

import numpy as np
import pandas as pd

from ..data.names import show_all
from ..data.panel import Panel
from .dataset import Dataset
from .download import fetch

URL = (
    "https://raw.githubusercontent.com/dig-team/hanna-benchmark-asg/"
    "282f27536a5d05ad4ce14298abcd70c45668fed2/"
)
FILE = "hanna_metric_scores_llm.csv"
CHECKSUMS = {FILE: "d0ce43f9b5cc12894f8b7bf3f7b4da06d19cdbea2c989dd3f173f2240dfee26d"}
CREDIT = (
    "Chhun, Suchanek and Clavel, TACL, doi:10.1162/tacl_a_00689; "
    "github.com/dig-team/hanna-benchmark-asg, under the MIT licence."
)

_JUDGES = ["Beluga-13B", "OrcaPlatypus", "Mistral-7B", "Llama-13B", "ChatGPT"]
_CRITERIA = {
    "relevance": "RE",
    "coherence": "CH",
    "empathy": "EM",
    "surprise": "SU",
    "engagement": "EG",
    "complexity": "CX",
}
# The file's headings put this sign after the metrics that serve as features.
_FEATURE_MARK = " ¤"


def hanna(
    criterion: str = "coherence",
    *,
    prompt: int = 1,
    cache: str | PathLike[str] | None = None,
    base_url: str = URL,
) -> Dataset:
    """Fetch the ratings of 1,056 stories by five language models, on a scale of 1 to 5.

    The data are by Chhun, Suchanek and Clavel (TACL, doi:10.1162/tacl_a_00689). `truth` is the
    mean of three people's ratings, and so is noisy itself. The features are 18 automatic metrics,
    and `groups` says which system wrote each story. Ratings that fall off the scale are kept.

    Parameters
    ----------
    criterion : {"relevance", "coherence", "empathy", "surprise", "engagement", "complexity"}
    prompt : {1, 2, 3, 4}
        Which variant of the prompt the models were given.
    cache : path, optional
        The folder for the file, of 3 MB. By default, one in the user's cache folder.
    base_url : str
        The folder that serves the file.
    """
    if criterion not in _CRITERIA:
        raise ValueError(f"criterion must be one of {show_all(_CRITERIA)}; got {criterion!r}.")
    if prompt not in (1, 2, 3, 4):
        raise ValueError(f"prompt must be 1, 2, 3 or 4; got {prompt!r}.")
    # One row a system; each cell is a list with a number for each of its stories.
    systems = pd.read_csv(fetch(CHECKSUMS, base_url, cache)[FILE], index_col="Model")
    sizes = [len(json.loads(cell)) for cell in systems[criterion.title()]]
    items = pd.RangeIndex(sum(sizes), name="item")

    def by_story(heading: str) -> pd.Series:
        return pd.Series(np.concatenate([json.loads(cell) for cell in systems[heading]]), items)

    labels = {judge: by_story(f"{judge} {_CRITERIA[criterion]} {prompt}") for judge in _JUDGES}
    features = {
        re.sub(r"\W", "_", heading.split(_FEATURE_MARK)[0].lower()): by_story(heading)
        for heading in systems.columns
        if _FEATURE_MARK in heading
    }
    return Dataset(
        panel=Panel.from_wide(
            pd.DataFrame(labels).rename_axis(columns="expert"),
            experts=_JUDGES,
            features=pd.DataFrame(features),
        ),
        truth=by_story(criterion.title()).rename("truth"),
        credit=CREDIT,
        groups=pd.Series(systems.index.repeat(sizes), items, name="system"),
    )
