"""The briefing, and the rules and notes, which can be added, replaced and retired."""

from codemem.errors import InvalidInput
from codemem.inspector.pages import PAGE_SIZE, Page, Visit, redirect
from codemem.knowledge.advice import Advice, advice_named
from codemem.knowledge.advice_lines import bearing_on
from codemem.memory import Memory
from codemem.search.card_text import noted_by


def overview(visit: Visit, memory: Memory, user: str) -> Page:
    path, skip = visit.text("path").strip().removeprefix("./"), visit.number("skip")
    known = {each.id: each for each in memory.advice(user_id=user)}
    listed = [each for each in bearing_on(known.values(), path) if not each.retires]
    listed.sort(key=lambda each: (bool(each.replaced_by), each.kind != "rule"))
    return visit.page(
        "knowledge",
        path=path,
        briefing=memory.brief(user_id=user, path=path, checkout=visit.checkout),
        advice=listed[skip : skip + PAGE_SIZE],
        count=len(listed),
        known=known,
        noted_by=noted_by,
    )


def note_form(visit: Visit, memory: Memory, user: str) -> Page:
    old = _replaced(visit, memory, user)
    text, always, paths = (old.text, old.always, old.paths) if old else ("", False, ())
    return visit.page("note", old=old, text=text, always=always, paths="\n".join(paths), cause="")


def keep_note(visit: Visit, memory: Memory, user: str) -> Page:
    text, always, paths = visit.text("text"), "always" in visit.fields, visit.text("paths")
    old = _replaced(visit, memory, user)
    patterns = [line.strip() for line in paths.split("\n") if line.strip()]
    try:
        visit.project(memory, user).remember(text, always, patterns, old.id if old else None)
    except InvalidInput as error:
        return visit.page("note", 422, old=old, text=text, always=always, paths=paths, cause=str(error))
    return redirect(visit.url("knowledge", done="replaced" if old else "remembered"))


def retire(visit: Visit, memory: Memory, user: str) -> Page:
    memory.retire(user_id=user, id=visit.text("id"), checkout=visit.project(memory, user).checkout)
    return redirect(visit.url("knowledge", done="retired"))


def restore(visit: Visit, memory: Memory, user: str) -> Page:
    known = memory.advice(user_id=user)
    old = advice_named(known, visit.text("id"))
    for each in known:
        if each.retires and old.id in each.replaces:
            memory.forget(user_id=user, id=each.id)
    is_replaced = advice_named(memory.advice(user_id=user), old.id).replaced_by
    return redirect(visit.url("knowledge", done="overtaken" if is_replaced else "restored"))


def _replaced(visit: Visit, memory: Memory, user: str) -> Advice | None:
    name = visit.text("replaces")
    return advice_named(memory.advice(user_id=user), name) if name else None
