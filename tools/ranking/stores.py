"""A stored history as it was at any moment, or any part of it, without storing it again."""

from collections import defaultdict
from collections.abc import Collection

from codemem.embedding import Encoder, load_embedder
from codemem.index.catalog import Catalog
from codemem.index.corpus import Corpus
from codemem.model.episodes import StoredEpisode
from codemem.settings import Settings
from codemem.store.layout import Layout, table_name
from ranking.histories import USER, History, Question


class PartialCorpus(Corpus):
    """Holds only the episodes that it is given."""

    def admit(self, numbers: Collection[int]) -> None:
        if numbers:
            listed = ",".join(map(str, numbers))
            self._load_episodes(sorted(numbers))
            self._load_mentions(self.catalog.column(f"select rowid from mentions where number in ({listed})"))
            self.size += len(numbers)

    def _refresh(self) -> None:
        pass


class Store:
    def __init__(self, history: History) -> None:
        layout = Layout(history.home, None)
        self.encoder = Encoder(load_embedder(Settings()), layout.cache)
        self.catalog = Catalog(layout.index_paths(table_name(USER)))
        self.episodes: dict[str, list[StoredEpisode]] = defaultdict(list)
        for kept in reversed(self.catalog.latest(0, -1)):
            self.episodes[kept.session_id].append(kept)
        self._order, self._held = history.order, frozenset[str]()
        self._corpus = PartialCorpus(self.catalog, self.encoder.name)

    def corpus_for(self, question: Question) -> Corpus:
        """Fastest if the questions come in the history's order."""
        wanted = question.only or frozenset(self._order[: question.stored])
        if not self._held <= wanted:
            self._corpus, self._held = PartialCorpus(self.catalog, self.encoder.name), frozenset()
        self._corpus.admit([kept.number for name in wanted - self._held for kept in self.episodes[name]])
        self._held = wanted
        return self._corpus
