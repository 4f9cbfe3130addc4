"""Replays what an agent did to files, without a checkout, and yields the net change.

A commit that `git reset` or `git revert` takes back still counts as part of the fix.
"""

import re
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import replace

from codemem.distill.edits.authorship import Authorship
from codemem.distill.edits.enclosing import members_named
from codemem.distill.edits.files import Files
from codemem.distill.edits.links import links_of
from codemem.distill.edits.scratch import is_litter, is_probe, scratch_among
from codemem.distill.edits.spellings import split
from codemem.distill.edits.tracked import Tracked
from codemem.model.episodes import Anchor, FileChange, Link
from codemem.model.events import (
    Diffed,
    FileEvent,
    Patched,
    Ran,
    Removed,
    Replaced,
    Restored,
    Spliced,
    Stashed,
    Viewed,
    Wrote,
)
from codemem.model.records import Prompt, Prose, WorkContext
from codemem.parsing.languages import language_of
from codemem.parsing.path_mentions import file_names, files_committed_anew
from codemem.parsing.paths import is_temporary, role

MAX_POSITIONS = 40
MAX_MEMBERS = 200
MAX_SCANNED_CHARS = 2000
ROLE_ORDER = ("source", "config", "test", "doc", "generated")
_COMMIT = re.compile(r"\bgit (?:-C \S{1,300} )?commit\b")
_MOVES_HEAD = re.compile(r"\bgit (?:-C \S{1,300} )?(?:(?:checkout|switch)(?! -[bBcC] )|pull|merge|rebase) ?")
_TRYING_OUT = re.compile(r"(?:te?mp|scratch|repro(?:duce|duction)?|test(?=_))(?![a-z])")
_LOOKS_ONLY = re.compile(r"\s*(cd|ls|pwd|cat|head|tail|grep|rg|find|wc|git (?!apply|am|stash|cherry))|\s*$")


class Workspace:
    """An incremental fold over one task's events. Reading from it never changes what it does later."""

    def __init__(self) -> None:
        self._files = Files()
        self._stashes: tuple[tuple[Tracked, ...], ...] = ()
        self._inherited: Workspace | None = None
        """Holds what a diff showed before any work was done."""
        self._authorship = Authorship()
        self._members: tuple[str, ...] = ()
        """Each `Class.method` that the person or the agent spoke of."""
        self._worked = False
        self._follows_task = False
        self._net: tuple[int, tuple[FileChange, ...]] = (-1, ())
        self._reported: tuple[FileChange, ...] = ()

    def apply(self, event: FileEvent | WorkContext, at: int) -> None:
        match event:
            case WorkContext():
                self._files.roots.enter(event)
                self._files.rename()
            case Viewed():
                self._view(event)
            case Replaced() | Wrote() | Spliced():
                self._edit(event, at)
            case Patched():
                self._patch(event.changes, at)
            case Diffed():
                self._diff(event.changes, at)
            case Removed():
                self._remove(event.path, at)
            case Restored():
                self._restore(event)
            case Stashed():
                self._unstash() if event.back else self._stash()

    def hear(self, words: Prompt | Prose) -> None:
        if members := members_named(words.text):
            self._members = tuple(dict.fromkeys((*self._members, *members)))[-MAX_MEMBERS:]
        if isinstance(words, Prompt):
            self._files.roots.hear(words.text)
            self._files.rename()

    def notice(self, ran: Ran) -> None:
        command = ran.command[:MAX_SCANNED_CHARS]
        self._files.roots.notice(ran)
        self._files.rename()
        if all(map(_LOOKS_ONLY.match, re.split(r"&&|[;|\n]", command))):
            if not self._worked and "git status" in command:
                self._authorship = self._authorship.after_status(ran.output)
        else:
            self._begin_work()
            self._authorship = self._authorship.after_command(ran.command)
            self._note_use(ran)
        is_elsewhere = (
            is_temporary(f"{ran.directory}/") and not self._files.find(split(f"{ran.directory}/_")).inside
        )
        if ran.exit_code or is_elsewhere:
            return
        if _COMMIT.search(command):
            self._commit(ran.output)
        if _MOVES_HEAD.search(command):
            for file in [file for file in self._files.changed.values() if file.committed and not file.adrift]:
                self._files.put(replace(file, adrift=True))

    def changes(self) -> tuple[FileChange, ...]:
        """The current net change, without symbols; the same object for as long as it is the same."""
        if (net := self._current()) is not self._reported and net != self._reported:
            self._reported = net
        return self._reported

    def fix(self) -> tuple[FileChange, ...]:
        """The final change. A stash that was never popped counts, as does a diff that is all there is."""
        final = self._final()
        return final.settle(final._current())

    def settle(self, changes: Sequence[FileChange]) -> tuple[FileChange, ...]:
        """Give an earlier result of `changes` its final paths, its symbols and its order."""
        files = ((self._named(change.path), change) for change in changes)
        settled = [_finished(file, change, self._members) for file, change in files if file.inside]
        return tuple(sorted(settled, key=lambda change: ROLE_ORDER.index(role(change.path))))

    def is_scratch(self, path: str) -> bool:
        file = self._files.meant_by(split(path))
        if file.inside and file.buffer.created:
            return all(change.path != file.name for change in self._unstashed()._current())
        return not file.inside or (not file.attested and (is_litter(file.name) or is_probe(file.name)))

    def relative(self, path: str) -> str | None:
        """The repository's own name for a path in a traceback, if it has one."""
        file = self._files.printed_as(split(path))
        if not file.inside:
            return self._files.source_of(split(path))
        return None if self.is_scratch(path) else file.name or None

    def folder(self, directory: str) -> str | None:
        """The repository's own name for a folder that a command ran in; None if it is outside, or scratch."""
        if (name := self._files.roots.relative(split(f"{directory or '.'}/_"))) is None:
            return None
        folder = name.removesuffix("_")
        files = [file for file in self._files.by_name.values() if folder and file.name.startswith(folder)]
        is_scratch = _TRYING_OUT.match(folder) or (
            files and all(self.is_scratch(each.name) for each in files)
        )
        return None if is_scratch and all(each.buffer.created for each in files) else folder.rstrip("/")

    def edits_at(self) -> tuple[int, ...]:
        final = self._final()
        files = (final._files.by_name[change.path] for change in final._current())
        return tuple(sorted({at for file in files for at in file.edits_at})[-MAX_POSITIONS:])

    def links(self, locations: Sequence[Anchor]) -> tuple[Link, ...]:
        paths = {anchor.path for anchor in locations}
        files = [file for file in self._unstashed()._files.by_name.values() if file.inside]
        fixed = [file for file in files if file.name in paths]
        return links_of(locations, fixed, [f for f in files if f.name not in paths and not f.buffer.created])

    def next_task(self) -> "Workspace":
        following = Workspace()
        following._follows_task = True
        following._files = Files(self._files.roots.copy(), tops=dict(self._files.tops))
        for file in self._files.by_name.values():
            if not (file.buffer.created and self.is_scratch(file.name)):
                following._files.put(file.rebased())
            elif not file.buffer.deleted:
                following._files.put(replace(file.rebased(), inside=False, discarded=True))
        return following

    def fork(self) -> "Workspace":
        twin = copy(self)
        twin._files = self._files.copy()
        return twin

    def _named(self, name: str) -> Tracked:
        files = self._files
        return files.by_name.get(name) or files.find(files.former_names.get(name) or split(name))

    def _current(self) -> tuple[FileChange, ...]:
        if self._net[0] != self._files.revision:
            net = self._files.net_changes()
            scratch = scratch_among(net, self._files.by_name, self._files.tops, self._worked)
            fix = tuple(net[name] for name in sorted(net) if name not in scratch)
            is_hidden = self._stashes and all(
                change.status == "added" and not self._files.by_name[change.path].committed for change in fix
            )
            self._net = (self._files.revision, () if is_hidden else fix)
        return self._net[1]

    def _begin_work(self) -> None:
        self._files.revision += not self._worked
        self._worked = True

    def _view(self, view: Viewed) -> None:
        self._files.put(self._files.reach(view.path).seen(view))

    def _note_use(self, ran: Ran) -> None:
        new = [file for file in self._files.changed.values() if file.buffer.created and not file.run]
        words = set(re.findall(r"[\w-]+", ran.command[:MAX_SCANNED_CHARS])) if new else set()
        words |= set(split(ran.directory)[-1:])
        names = file_names(ran.command) if new else set()
        for file in new:
            top, name = file.name.partition("/")[0], file.name.rpartition("/")[2]
            if (
                name in names
                or name.partition(".")[0] in words
                or (top in words and top not in self._files.tops)
            ):
                self._files.put(replace(file, run=True))

    def _commit(self, output: str) -> None:
        for file in list(self._files.by_name.values()):
            if (committed := file.at_commit()) is not file:
                self._files.put(committed)
        for name in files_committed_anew(output):
            if name in self._files.changed:
                self._files.put(replace(self._files.changed[name], kept=True))

    def _edit(self, edit: Replaced | Wrote | Spliced, at: int) -> None:
        self._begin_work()
        file = self._files.reach(edit.path)
        match edit:
            case Replaced():
                buffer = file.buffer.replaced(edit)
            case Wrote():
                buffer, file = file.buffer.wrote(edit), replace(file, written=True)
                if buffer.created:
                    self._authorship = self._authorship.after_script(edit.text)
            case Spliced():
                buffer = file.buffer.spliced(edit)
        self._files.put(file.edited(buffer, at))

    def _patch(self, changes: Sequence[FileChange], at: int) -> None:
        for change in changes:
            if change.status == "renamed" and not change.hunks:
                self._move(change.old_path, change.path, at)
            else:
                file = self._files.reach(change.path)
                self._files.put(replace(file, written=True).edited(file.buffer.patched(change), at))

    def _move(self, old_path: str, new_path: str, at: int) -> None:
        self._begin_work()
        self._files.reach(old_path)
        target, source = self._files.reach(new_path), self._files.find(split(old_path))
        if source.name == target.name or not (source.inside and target.inside):
            return
        origin = "" if source.buffer.created else source.buffer.old_path or source.name
        buffer = replace(source.buffer, old_path="" if origin == target.name else origin, printed=None)
        self._files.put(Tracked(source.spelling, source.name))
        self._files.put(replace(target, edits_at=source.edits_at, written=source.written).edited(buffer, at))

    def _diff(self, changes: Sequence[FileChange], at: int) -> None:
        is_inherited = not (self._worked or self._files.changed)
        if is_inherited and not self._follows_task:
            self._inherited = (self._inherited or self).fork()
            self._inherited._files.show(changes, at, lambda *_: True)
        edits_openly = any(
            file.inside and not (file.buffer.created or file.buffer.printed)
            for file in self._files.changed.values()
        ) or any(file.committed for file in self._files.changed.values())
        self._files.show(
            changes, at, lambda file, change: is_inherited or self._is_ours(file, change, edits_openly)
        )
        for file in list(self._files.changed.values()) if is_inherited else ():
            self._files.put(replace(file.rebased(), lines_read=file.lines_read))

    def _is_ours(self, file: Tracked, change: FileChange, edits_openly: bool) -> bool:
        """A work tree may hold changes that the person made, before the work or beside it."""
        if file.buffer.blind or change.status == "added":
            return True
        if self._authorship.was_theirs(file.name):
            return False
        if not edits_openly or self._authorship.may_have_changed(file.name):
            return True
        if file.head or file.claimed:
            return True
        return bool(file.buffer.touched or file.lines_read) and not file.began_with(change)

    def _remove(self, path: str, at: int) -> None:
        files, target = self._files, self._files.find(split(path))
        if not target.name:
            return  # Clearing the checkout away afterwards does not undo the work.
        doomed = [file for file in files.under(path) if not file.attested]
        if target.name in files.by_name or (
            _is_code_in(target.name, files.tops) and not is_probe(target.name)
        ):
            doomed = [target]
        for file in doomed:
            files.put(file.edited(replace(file.buffer, deleted=True, printed=None), at))

    def _restore(self, event: Restored) -> None:
        # It may have been put back to an older state than HEAD's, which a diff then shows.
        self._authorship = self._authorship.after_script(event.path)
        files = self._files.under(event.path)
        if event.last_only and not event.path:
            files = sorted(files, key=lambda file: file.edits_at[-1:])[-1:]
        for file in files:
            self._files.put(file.undone() if event.last_only else file.restored())

    def _stash(self) -> None:
        tracked = (file for file in self._files.changed.values() if file.committed or not file.buffer.created)
        stash = tuple(file for file in tracked if file.inside and file.is_dirty)
        self._stashes = (*self._stashes[-MAX_POSITIONS:], stash)
        self._files.revision += 1
        for file in stash:
            self._files.put(file.restored())

    def _unstash(self) -> None:
        stash, self._stashes = self._stashes[-1] if self._stashes else (), self._stashes[:-1]
        self._files.revision += 1
        for stashed in stash:
            file = self._files.find(stashed.spelling)
            if not file.is_dirty:
                self._files.put(replace(stashed, name=file.name, inside=file.inside))

    def _final(self) -> "Workspace":
        final = self._unstashed()
        return final if final._current() else self._inherited or final

    def _unstashed(self) -> "Workspace":
        final = self.fork() if self._stashes else self
        while final._stashes:
            final._unstash()
        return final


def _is_code_in(path: str, tops: Collection[str]) -> bool:
    """Of a path that was never seen, only the name can tell whether it was the project's."""
    return path.partition("/")[0] in tops and "*" not in path and language_of(path) is not None


def _finished(file: Tracked, change: FileChange, members: Collection[str]) -> FileChange:
    change = replace(change, path=file.name)
    if role(file.name) == "generated":
        return replace(change, hunks=(), exact=False)
    return file.with_symbols(change).with_classes(members)
