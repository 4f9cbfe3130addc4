"""The files of today's code that import a file, or are named as its tests."""

import posixpath
import re
from collections.abc import Sequence

from codemem.checkout.source import Source
from codemem.checkout.tree import TODAY, Tree
from codemem.model.episodes import Anchor
from codemem.parsing.imports import imports_in, module_of
from codemem.parsing.languages import SUFFIXES, language_of
from codemem.parsing.paths import is_named_after, role
from codemem.parsing.symbols import last_name

_MAX_READ = 400


def importers_of(tree: Tree, place: Anchor) -> list[str]:
    if not (language_of(place.path) and (source := tree.file(place.path))):
        return []
    module = module_of(place.path)
    word = last_name(place.symbol.partition(".")[0]) or posixpath.basename(module)
    holders = tree.grep([word], SUFFIXES).get(word, []) if word else []
    others = [path for path in holders if path != place.path and role(path) != "generated"][:_MAX_READ]
    files = filter(None, map(tree.file, files_naming(tree, place.symbol or word, others)))
    return [file.path for file in files if _imports(tree, file, module) and _uses(file, source)]


def tests_named_after(tree: Tree, path: str) -> list[str]:
    """Such as `test_cart.py` and `cart.spec.ts`. Of several files of that name, it must be the nearest."""
    name = posixpath.basename(path)
    stem, suffix = posixpath.splitext(name)
    if not re.fullmatch(r"[\w.-]{1,200}", name):
        return []
    alike = tree.git.text("ls-files", "-z", "--", f"*{stem.strip('_')}*{suffix[:3]}*").split("\0")
    rivals = [
        each for each in alike if posixpath.basename(each) == name and role(each) != "test" and each != path
    ]
    tests = (each for each in alike if role(each) == "test" and is_named_after(each, path))
    return [each for each in tests if all(_nearness(each, path) > _nearness(each, other) for other in rivals)]


def files_naming(tree: Tree, symbol: str, paths: Sequence[str]) -> list[str]:
    name = re.escape(last_name(symbol))
    used = re.compile(rf"(?:\.|::|->){name}\b" if "." in symbol else rf"\b{name}\b")
    tree.load((TODAY, path) for path in paths)
    return [path for path in paths if (file := tree.file(path)) and used.search(file.text)]


def _nearness(one: str, other: str) -> tuple[int, int]:
    mine, theirs = (set(path.split("/")[:-1]) for path in (one, other))
    return len(mine & theirs), -len(theirs - mine)


def _imports(tree: Tree, file: Source, module: str) -> bool:
    for name, is_whole in imports_in(file.path, file.text):
        if name == module:
            return True
        if not is_whole and module.endswith(f"/{name}"):
            start = module.removesuffix(name)
            # `import json` does not mean shop/json.py: a search path never starts inside a package.
            if not (file.path.endswith(".py") and tree.file(f"{start}__init__.py")) and _is_near(
                start, file.path
            ):
                return True
    return False


def _is_near(start: str, path: str) -> bool:
    """In a monorepo, each package has a `src` of its own."""
    package, is_nested, _ = start.rpartition("/src/")
    return not is_nested or path.startswith(f"{package}/")


def _uses(file: Source, source: Source) -> bool:
    """Go imports a whole folder, so the importer must name something of this file."""
    if not source.path.endswith(".go"):
        return True
    exported = {last_name(each.name) for each in source.definitions if last_name(each.name)[:1].isupper()}
    return not exported.isdisjoint(re.findall(r"\.(\w{1,80})", file.text))
