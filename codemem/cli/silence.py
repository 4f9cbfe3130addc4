"""What a command says when it has nothing to show."""

from typing import TYPE_CHECKING

from codemem.cli.terminal import note
from codemem.plumbing.counts import counted

if TYPE_CHECKING:
    from codemem.local.project import Project


def explain_silence(project: "Project", reason: str) -> None:
    """`reason` is for a memory that is not empty. `{episodes}` in it stands for their number."""
    if episodes := project.memory.status(user_id=project.user_id)["episodes"]:
        note(reason.replace("{episodes}", counted(episodes, "episode")))
    else:
        first_step = (
            f"Nothing is stored for {project.user_id} yet. Run `codemem ingest . --agents` in its repository."
        )
        note(project.fork_advice() or first_step)
