"""A result on its way from the index to a card."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from codemem.model.episodes import Standing, StoredEpisode
from codemem.search.weights import CONFIDENT, FACTORS, LEAD, WORTH_IF_RIGHT


@dataclass(frozen=True, slots=True)
class Quote:
    """`needle`, from the query, stands in the episode's source, in `excerpt`."""

    needle: str
    excerpt: str
    is_whole_query: bool


@dataclass(frozen=True, slots=True)
class Passage:
    """Words of an episode's source, verbatim."""

    by: Literal["request", "commit", "person", "agent", "command"]
    text: str


@dataclass(frozen=True, slots=True)
class Amendment:
    """The person's `words` in another episode, on a point that this one decides too."""

    other: StoredEpisode
    words: str


@dataclass(frozen=True, slots=True)
class Hit:
    kept: StoredEpisode
    signals: Mapping[str, float] = field(default_factory=dict)
    """Each signal's raw value."""
    shares: Mapping[str, float] = field(default_factory=dict)
    """What each signal, and each kind of noise, adds to the score."""
    quote: Quote | None = None
    match: float = 0.0
    """The score before version and noise, which move an episode in the list but never on or off it."""
    standing: Standing = field(default_factory=Standing)
    commit: str = ""
    """The commit that holds the same fix as this session."""
    supersedes: tuple[StoredEpisode, ...] = ()
    superseded_by: tuple[StoredEpisode, ...] = ()
    amends: Amendment | None = None
    amended_by: Amendment | None = None
    only_if_missing: bool = False
    """Too weak to return, unless the asker's checkout lacks the fix."""
    confidence: float = 0.0
    """The chance that it is about the query's problem or code. An older server gives none."""
    reaches_min_score: bool = True
    """The asker's own threshold let it through, so it is shown whatever its confidence."""
    terms: Mapping[str, float] = field(default_factory=dict)
    """The query's key terms, with their shares of it."""
    passages: tuple[Passage, ...] = ()
    """Those that hold most of the query, for the card to quote if it lacks their words."""
    is_warning: bool = False
    """What the query proposes was tried in it, and failed."""
    lessons: tuple[tuple[str, str], ...] = ()
    """Labelled lines for its card, from what is known across episodes."""
    is_answer: bool = False
    """Its card is those lines alone, and the episode is only where the first of them comes from."""

    @property
    def score(self) -> float:
        return sum(self.shares.values())

    @property
    def kind(self) -> str:
        """A string that stands only around a note, as in a command's output, is found as in any session."""
        episode, is_around = self.kept.episode, self.quote and not self.signals.get("text")
        return (
            "commit" if episode.is_commit else "advice" if episode.is_advice and not is_around else "session"
        )

    @property
    def worth(self) -> float:
        return self.confidence * WORTH_IF_RIGHT[self.kind]

    @property
    def is_doubtful(self) -> bool:
        return self.confidence < CONFIDENT and not self.reaches_min_score

    def with_standing(self, standing: Standing) -> "Hit":
        """Files that are no more go last."""
        locations = standing.locations or self.kept.episode.locations
        episode = replace(
            self.kept.episode, locations=tuple(sorted(locations, key=lambda at: at.path in standing.deleted))
        )
        return replace(self, kept=replace(self.kept, episode=episode), standing=standing)

    def scaled(self, *reasons: str) -> "Hit":
        hit = self
        for reason in reasons:
            hit = hit.adjusted(reason, hit.score * (FACTORS[reason] - 1))
        return hit

    def ahead_of(self, other: "Hit", reason: str) -> "Hit":
        return self.adjusted(reason, LEAD * other.score - self.score)

    def adjusted(self, reason: str, change: float) -> "Hit":
        return replace(self, shares={**self.shares, reason: self.shares.get(reason, 0.0) + change})


def in_order(hits: Iterable[Hit]) -> list[Hit]:
    """Best first; of equals, the newest."""
    return sorted(hits, key=lambda hit: (-round(hit.score, 9), -hit.kept.time, hit.kept.id))
