"""A folder or a file of the code map, and the episodes that its numbers count."""

from codemem.inspector.pages import PAGE_SIZE, Page, Visit, redirect
from codemem.memory import Memory
from codemem.model.filters import MapPlace
from codemem.plumbing.text import encodable


def code_map(visit: Visit, memory: Memory, user: str) -> Page:
    path = encodable(visit.text("path")).removeprefix("./")
    is_file = bool(path) and not path.endswith("/")
    found = memory.code_map(user_id=user, path=path)
    if is_file and not found.parts and memory.code_map(user_id=user, path=f"{path}/").parts:
        return redirect(visit.url("map", path=f"{path}/"))
    symbol = "" if visit.number("outside") else encodable(visit.text("symbol")) or None
    place, listed = MapPlace(path, symbol, bool(visit.number("failed"))), None
    if found.parts and (is_file or place.failed):
        listed = memory.listing(user_id=user, skip=visit.number("skip"), limit=PAGE_SIZE, place=place)
    return visit.page("map", place=place, is_file=is_file, code_map=found, listed=listed)
