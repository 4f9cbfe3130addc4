"""Who did a piece of work, with which agent, and what its Adds said about it."""

from dataclasses import dataclass

from codemem.model.records import WorkContext

_MAX_PAIRS = 128
Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True, slots=True)
class Origin:
    author: str = ""
    agent: str = ""
    is_delegated: bool = False
    _given: Pairs = ()
    _inherited: Pairs = ()

    @property
    def metadata(self) -> Pairs:
        """Every value that was given during the work. Other keys keep theirs from earlier in the session."""
        given = dict(self._given)
        return (*(pair for pair in self._inherited if pair[0] not in given), *self._given)

    def after(self, context: WorkContext) -> "Origin":
        metadata = context.metadata or {}
        earlier = (pair for pair in self._given if pair not in metadata.items())
        return Origin(
            context.author or metadata.get("author") or self.author,
            context.agent or metadata.get("agent") or self.agent,
            context.is_delegated or self.is_delegated,
            (*earlier, *metadata.items())[-max(_MAX_PAIRS, len(metadata)) :],
            self._inherited,
        )

    def for_next_task(self) -> "Origin":
        latest = tuple(dict(self.metadata).items())[-_MAX_PAIRS:]
        return Origin(self.author, self.agent, self.is_delegated, (), latest)
