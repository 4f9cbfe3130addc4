"""The root cause and the lessons that the agent stated on purpose. They have no say in the outcome."""

from dataclasses import replace

from codemem.model.episodes import AgentNote, Episode

_MAX_LESSONS = 3


def with_note(notes: tuple[AgentNote, ...], note: AgentNote) -> tuple[AgentNote, ...]:
    """A later cause replaces an earlier one."""
    same = [each for each in notes if each.kind == note.kind == "lesson" and each.text != note.text]
    return (*(each for each in notes if each.kind != note.kind), *same[1 - _MAX_LESSONS :], note)


def annotated(episode: Episode, notes: tuple[AgentNote, ...]) -> Episode:
    """A stated cause takes the place of one that was picked from the prose."""
    episode = replace(episode, agent_notes=notes)
    for note in (each for each in notes if each.kind == "cause"):
        episode = replace(episode, cause=note.text, cause_at=note.at, kind="fix" if episode.fix else "")
    return episode
