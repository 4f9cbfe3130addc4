"""A commit, and the reverts that followed it, as one episode."""

from collections.abc import Sequence
from dataclasses import replace

from codemem.distill.cause.diagnosis import explained_commit
from codemem.distill.edits.workspace import ROLE_ORDER
from codemem.distill.tasks.conversation import MAX_TASK_CHARS
from codemem.distill.tasks.related import locations_of, related_to
from codemem.model.episodes import Anchor, Episode, Failure, FileChange, Verdict
from codemem.model.records import Commit, Reverted
from codemem.parsing.commit_messages import revert_reason, without_trailers
from codemem.parsing.paths import role
from codemem.parsing.traces import final_failure


def commit_episode(commit: Commit, revert: Reverted | None, end: int) -> Episode:
    """`revert` is the last one in the source, which has `end` records."""
    task = without_trailers(commit.message)[:MAX_TASK_CHARS]
    fix = tuple(sorted(commit.changes, key=lambda change: ROLE_ORDER.index(role(change.path))))
    # Generated files have lost their hunks, and moved ones never had any.
    locations = locations_of([change for change in fix if change.hunks] or fix)
    symptom = _symptom(task, fix)
    episode = Episode(
        start=0,
        end=end,
        task=task or f"Commit {commit.version.commit}",
        fix=fix,
        locations=locations,
        related=related_to(locations, symptom, (), (), [c for c in fix if c.status != "deleted"]),
        symptom=symptom,
        edits_at=(0,),
        version=commit.version,
        time=commit.time,
        is_commit=True,
        reverts=commit.undoes,
        author=commit.author,
    )
    episode = explained_commit(episode)
    if revert is None or revert.again:
        return episode
    reason = revert_reason(revert.message)
    verdict = Verdict("failed", failure=Failure(reason) if reason else None, at=end - 1)
    return replace(episode, verdict=verdict, reverted_by=revert.commit)


def _symptom(message: str, fix: Sequence[FileChange]) -> Failure | None:
    """The error that the message quotes. Of its frames, those in changed files can be placed."""
    failure = final_failure(message.replace("```", "\n"))
    frames = (
        Anchor(change.path, frame.symbol)
        for frame in failure.frames
        for change in fix
        if f"/{frame.path}".endswith(f"/{change.path}")
    )
    return replace(failure, frames=tuple(frames)) if failure.error else None
