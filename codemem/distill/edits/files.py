"""The files of a task by name, so that every spelling of a path reaches the same one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from codemem.distill.edits.folder_layout import INSTALLED
from codemem.distill.edits.roots import Roots
from codemem.distill.edits.scratch import is_litter
from codemem.distill.edits.spellings import Parts, is_absolute, join, split
from codemem.distill.edits.tracked import Tracked
from codemem.model.episodes import FileChange

MAX_TOPS = 200
# Each run, commit and prompt looks at every file, so time is linear only while their number is bounded.
MAX_CHANGED = 500
MAX_KNOWN = 2000


@dataclass(slots=True)
class Files:
    roots: Roots = field(default_factory=Roots)
    by_name: dict[str, Tracked] = field(default_factory=dict)
    changed: dict[str, Tracked] = field(default_factory=dict)
    """Those of `by_name` that were edited."""
    net: dict[str, FileChange] = field(default_factory=dict)
    """Their changes, less those of plain scratch. It lags behind by the names in `stale`."""
    stale: dict[str, None] = field(default_factory=dict)
    tops: dict[str, None] = field(default_factory=dict)
    """The folders at the root in which a file was there before the work began."""
    former_names: dict[str, Parts] = field(default_factory=dict)
    revision: int = 0
    """Grows whenever the net change may differ."""
    _named_at: int = 0

    def copy(self) -> "Files":
        return replace(
            self,
            roots=self.roots.copy(),
            by_name=dict(self.by_name),
            changed=dict(self.changed),
            net=dict(self.net),
            stale=dict(self.stale),
            tops=dict(self.tops),
            former_names=dict(self.former_names),
        )

    def reach(self, path: str) -> Tracked:
        """The file at a path that the agent used, which may tell more of the root."""
        self.roots.meet(split(path))
        self.rename()
        return self.find(split(path))

    def find(self, spelling: Parts) -> Tracked:
        relative = self.roots.relative(spelling)
        name = join(spelling) if relative is None else relative
        return self.by_name.get(name) or Tracked(spelling, name, bool(relative))

    def meant_by(self, spelling: Parts) -> Tracked:
        """As `find`, but a path in a command may start in a folder that is not known."""
        file = self.find(spelling)
        if file.name in self.by_name or not spelling:
            return file
        namesakes = self.roots.namesakes.get(spelling[-1], ())
        return next((self.find(other) for other in namesakes if other[-len(spelling) :] == spelling), file)

    def printed_as(self, spelling: Parts) -> Tracked:
        """As `find`, but a program prints paths from where it runs, which may be a subfolder."""
        file, start = self.find(spelling), self.roots.start()
        if not (start and spelling) or is_absolute(spelling) or file.name in self.by_name:
            return file
        return file if spelling[0] == start[0] else self.find(split(join((*self.roots.cwd, *spelling))))

    def put(self, file: Tracked) -> None:
        if file.buffer.touched and file.name not in self.changed and len(self.changed) >= MAX_CHANGED:
            return
        if file.name not in self.by_name and len(self.by_name) >= MAX_KNOWN:
            self._forget_oldest()
        self.by_name[file.name] = file
        if file.buffer.touched:
            self.changed[file.name] = file
        else:
            self.changed.pop(file.name, None)
        if file.name in self.net or (file.buffer.touched and _may_count(file)):
            self.stale[file.name] = None
            self.revision += 1
        top, nested, _ = file.name.partition("/")
        is_old = file.inside and not (file.buffer.created or file.buffer.deleted or file.buffer.blind)
        if nested and is_old and top not in self.tops and len(self.tops) < MAX_TOPS:
            self.tops[top] = None
            self.revision += 1

    def show(
        self, changes: Sequence[FileChange], at: int, is_ours: Callable[[Tracked, FileChange], bool]
    ) -> None:
        """Take in a diff of the work tree."""
        for change in changes:
            self.roots.meet_in_diff(split(change.path), change.status == "added")
        self.rename()
        for change in changes:
            if is_ours(file := self.find(split(change.path)), change):
                self.put(file.diffed(change, at))
        # An edit of unknown content that a diff leaves out most likely changed nothing.
        for name, change in list(self.net_changes().items()):
            if self.by_name[name].buffer.blind and not change.hunks:
                self.put(self.by_name[name].restored())

    def net_changes(self) -> dict[str, FileChange]:
        for name in self.stale:
            file = self.by_name[name]
            if _may_count(file) and file.change:
                self.net[name] = file.change
            else:
                self.net.pop(name, None)
        self.stale = {}
        return self.net

    def under(self, path: str) -> list[Tracked]:
        """The edited files at a path, which may be a folder or hold a `*`."""
        name = self.find(split(path)).name
        if name in self.by_name:
            return [self.changed[name]] if name in self.changed else []
        head, star, tail = name.partition("*")
        start, end = (head, tail.rpartition("*")[2]) if star else (name and name + "/", "")
        return [
            file for other, file in self.changed.items() if other.startswith(start) and other.endswith(end)
        ]

    def rename(self) -> None:
        """Catch up with what is known of the root. Hints are bounded, and so is the number of calls."""
        if self._named_at == self.roots.revision:
            return
        self._named_at = self.roots.revision
        files = list(self.by_name.values())
        self.by_name, self.changed, self.net, self.stale, self.tops = {}, {}, {}, {}, {}
        self.revision += 1
        for file in files:
            namesake = self.find(file.spelling)
            inside = namesake.inside and not file.discarded
            if (namesake.name, inside) != (file.name, file.inside):
                self.former_names[file.name] = file.spelling
                file = replace(file, name=namesake.name, inside=inside)
            self.put(max(file, namesake, key=lambda twin: (twin.edits_at[-1:], twin.lines_read)))

    def source_of(self, path: Parts) -> str | None:
        """The repository's own file for a path in an installed copy of it, or in another checkout."""
        installed = [at for at, name in enumerate(path) if name in INSTALLED]
        if installed:
            inner = path[installed[-1] + 1 :]
            return self._in_package(inner[1:] if inner and inner[0].endswith(".egg") else inner)
        endings = (join(path[at:]) for at in range(1, len(path) - 1))
        return next((name for name in endings if name in self.by_name and self.by_name[name].inside), None)

    def _forget_oldest(self) -> None:
        """Make room at the cost of files that were only seen."""
        net = self.net_changes()
        idle = [name for name in self.by_name if name not in self.changed and name not in net]
        for name in idle[: MAX_KNOWN // 4]:
            del self.by_name[name]

    def _in_package(self, path: Parts) -> str | None:
        if len(path) < 2:
            return None
        if path[0] in self.tops:
            return join(path)
        for shelf in ("src", "lib"):
            if shelf in self.tops and any(name.startswith(f"{shelf}/{path[0]}/") for name in self.by_name):
                return join((shelf, *path))
        return join(path) if path[0].lower() == self.roots.repo else None


def _may_count(file: Tracked) -> bool:
    return file.inside and (file.attested or file.kept or not is_litter(file.name))
