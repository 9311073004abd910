"""The user's codes for "no label"."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np

type Codes = Iterable[float | str] | float | str


@dataclass(frozen=True)
class MissingCodes:
    """Numbers, and words in lower case. ``given`` holds them as the user wrote them."""

    given: tuple[float | str, ...] = ()
    numbers: tuple[float, ...] = ()
    words: tuple[str, ...] = ()

    @classmethod
    def of(cls, codes: Codes | None) -> Self:
        if codes is None or isinstance(codes, str) or not isinstance(codes, Iterable):
            codes = () if codes is None else (codes,)
        given, numbers, words = tuple(codes), [], []
        for code in given:
            if not isinstance(code, str | Real):
                raise TypeError(f"missing= takes numbers and words; got {code!r}.")
            try:
                numbers.append(float(code))
            except ValueError:
                words.append(str(code).strip().lower())
        return cls(given, tuple(numbers), tuple(words))

    def blank(self, values: np.ndarray) -> np.ndarray:
        """The values, with NaN in place of the codes."""
        return np.where(np.isin(values, self.numbers), np.nan, values) if self.numbers else values


NO_CODES = MissingCodes()
