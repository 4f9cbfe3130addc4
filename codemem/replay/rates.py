"""A share of cases, with its uncertainty."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import sqrt
from typing import Literal, Self

_Z = 1.959964  # Of a two-sided 95% interval.

Verdict = Literal["ahead", "behind", "cannot tell"]


@dataclass(frozen=True, slots=True)
class Rate:
    count: int
    total: int

    @classmethod
    def of(cls, cases: Iterable[bool]) -> Self:
        results = list(cases)
        return cls(sum(results), len(results))

    @property
    def share(self) -> float:
        return self.count / self.total if self.total else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, which stays honest for few cases and near 0 or 1."""
        if not self.total:
            return 0.0, 1.0
        middle = self.count + _Z**2 / 2
        spread = _Z * sqrt(self.count * (1 - self.share) + _Z**2 / 4)
        low, high = ((middle + sign * spread) / (self.total + _Z**2) for sign in (-1, 1))
        return round(low, 4) + 0.0, round(high, 4)

    def against(self, other: "Rate") -> Verdict:
        """Cautiously: only intervals that do not overlap tell."""
        (low, high), (other_low, other_high) = self.interval, other.interval
        return "ahead" if low > other_high else "behind" if high < other_low else "cannot tell"

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.count}/{self.total} {self.share:.0%} [{low:.0%}–{high:.0%}]" if self.total else "–"
