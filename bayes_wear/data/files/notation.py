"""What a cell's text is: nothing, words, or a number in any of the ways that people write one."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

MISSING = ("na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "-", "–", "—", ".", "?")
WORDED = "a description"
# Stands, with the cell's name, for a formula whose value the workbook does not hold.
BARE_FORMULA = "the formula in "

_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|kr\.?|zł)"
# The digits are loose enough to hold "(3)" and "1,2,3", which are then refused by name.
_NUMBER = (
    rf"^(?P<sign>[-+]?)(?P<before>{_CURRENCY}?) ?"
    r"(?P<digits>[-+(]?[.,]?\d(?:[\d.,'’ ]*[\d.,])?(?:[eE][-+]?\d+)?[-)]?)"
    rf"(?: ?(?P<after>%|{_CURRENCY}|/ ?[1-9]\d*|out of [1-9]\d*)"
    # A space sets "4 - good" apart from a code or a date, such as "4-May".
    r"|(?P<words>(?: [-:=—] ?|[-:=—] | \()\pL\D*))?$"
)
_PLAIN = r"-?[0-9]+(\.[0-9]+)?"  # \d would let other scripts' digits skip translation
_DOTTED_DATE = r"\d+\.\d\d?\.\d+"
_LONGEST_NUMBER = 300
# Not NFKC, which would turn a footnote mark, as in 4², into a digit.
_ASCII = {0xFF00 + i: 0x20 + i for i in range(1, 95)} | str.maketrans("−–\xa0\u202f", "--  ")


class Kind(IntEnum):
    EMPTY = 0
    MISSING = 1
    WORDS = 2
    NUMBER = 3


@dataclass(frozen=True)
class Vocabulary:
    """The distinct texts of a file's cells, so that each is examined once.

    Attributes
    ----------
    text : pandas.Series
    kind : ndarray of `Kind`
    digits : pandas.Series
        A number without its unit.
    unit : pandas.Categorical
        "", "%", a currency, a denominator such as "/5", or `WORDED`.
    """

    text: pd.Series
    kind: np.ndarray
    digits: pd.Series
    unit: pd.Categorical

    @classmethod
    def of(cls, texts: pd.Series) -> Self:
        text = texts.str.strip().reset_index(drop=True)
        plain = text.str.fullmatch(_PLAIN)
        rest = text[~plain & (text.str.len() <= _LONGEST_NUMBER)]
        foreign = rest[~rest.str.isascii()]
        rest[foreign.index] = foreign.str.translate(_ASCII)
        is_number = pc.match_substring_regex(pa.array(rest, pa.string()), _NUMBER).to_numpy(False)
        rest = rest[is_number & ~rest.str.fullmatch(_DOTTED_DATE)]
        found = pc.extract_regex(pa.array(rest, pa.string()), _NUMBER)
        parts = pd.DataFrame(
            {field.name: pc.struct_field(found, field.name).to_pandas() for field in found.type}
        )
        parts = parts.set_axis(rest.index).astype("str")
        unit = (parts["before"] + parts["after"]).str.replace(r"out of |/ ", "/", regex=True)
        unit = unit.mask(parts["words"] != "", WORDED).reindex(text.index, fill_value="")

        kind = np.full(len(text), Kind.WORDS, np.int8)
        kind[plain], kind[parts.index] = Kind.NUMBER, Kind.NUMBER
        kind[text.str.fullmatch(BARE_FORMULA + r"[A-Z]+\d+")] = Kind.NUMBER
        kind[text.str.slice(0, 5).str.lower().isin(MISSING)] = Kind.MISSING
        kind[text == ""] = Kind.EMPTY
        digits = text.where(plain, (parts["sign"] + parts["digits"]).reindex(text.index))
        return cls(text, kind, digits, pd.Categorical(unit))

    def with_missing(self, words: tuple[str, ...]) -> Self:
        """The same texts, of which these too, in any letter case, mean that there is no value."""
        is_code = self.text.str.lower().isin(words) & (self.kind != Kind.EMPTY)
        return replace(self, kind=np.where(is_code, np.int8(Kind.MISSING), self.kind))
