"""Names as people type them: with stray spaces, either form of an accent, and in any case."""

import unicodedata
from collections.abc import Hashable

import pandas as pd

from ..names import as_text, show, show_all

# "AA" and "Aa" are different genotypes, while "North" and "north" are one place.
_SHORTEST_WORD = 3


def tidy(name: Hashable) -> str:
    """A name with composed accents, ordinary spaces, and none around it."""
    return unicodedata.normalize("NFC", as_text(name)).replace("\xa0", " ").strip()


def loose(name: Hashable) -> str:
    """What is left of a name without its case, spacing, letter width and final full stop."""
    words = unicodedata.normalize("NFKC", as_text(name)).casefold().split()
    return " ".join(words).removesuffix(".")


def parse_names(texts: pd.Series) -> pd.Series:
    """Tidy names, missing where empty. They are integers if that loses nothing, unlike 007."""
    if not texts.str.isascii().all():
        texts = texts.map(tidy).astype("str")
    names = texts.mask(texts == "")
    is_whole = names.dropna().str.fullmatch(r"0|-?[1-9]\d{0,17}").all()
    return names.astype("Int64") if is_whole else names


def merge_spellings(names: pd.Series, partners: pd.DataFrame | None, notes: list[str]) -> pd.Series:
    """Give names that are `loose`ly the same their commonest spelling, unless that is in doubt.

    Parameters
    ----------
    names : pandas.Series
        Items, experts or a feature's levels.
    partners : pandas.DataFrame or None
        Each row's expert if `names` are items, and the reverse. Two spellings that share a
        partner may well be two names.
    notes : list of str
    """
    if names.dtype != "str":
        return names
    spellings = names.value_counts().index.to_series()
    keys = spellings.map(loose)
    varied = spellings[keys.duplicated(keep=False)]
    if varied.empty:
        return names
    merged = names.map(spellings.groupby(keys).transform("first"))
    if partners is None:
        doubtful = varied[keys[varied.index].str.len() < _SHORTEST_WORD]
    else:
        partner = partners.groupby(list(partners)).ngroup()
        pairs = pd.DataFrame({"name": names, "merged": merged, "partner": partner}).dropna()
        pairs = pairs.drop_duplicates()
        doubtful = pairs["name"][pairs.duplicated(["merged", "partner"], keep=False)]
    if len(doubtful):
        group = varied[keys[varied.index] == loose(doubtful.iloc[0])]
        raise ValueError(
            f"The column {show(names.name)} has {show_all(group)}, which may be one name or "
            "several. Spell them alike, or pass exact_names=True to keep them apart."
        )
    changed = names.notna() & (merged != names)
    notes.append(
        f"In {show(names.name)}, read {show_all(names[changed].unique(), 5)} as "
        f"{show_all(merged[changed].unique(), 5)}; exact_names=True keeps them apart."
    )
    return merged
