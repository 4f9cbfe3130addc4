"""What a file is for, judged by its repository-relative path."""

import re
from functools import lru_cache
from typing import Literal

Role = Literal["source", "test", "doc", "config", "generated"]

AGENT_HOMES = frozenset({".claude", ".codex", ".gemini", ".cursor", ".copilot", ".opencode", ".qwen", ".pi"})
"""In a home folder, these hold an agent's plans, notes and settings."""

_MAX_PATH_CHARS = 1000
_TEMPORARY = re.compile(r"/(private/)?(tmp|var/tmp|var/folders)/|.*/AppData/Local/Temp/")

_GENERATED_FOLDER = re.compile(
    r"(?:^|/)(?:node_modules|bower_components|_?vendor(?:ed)?|third[_-]?party|site-packages|__pycache__"
    r"|__snapshots__|_*generated_*|\.venv|\.tox|\.git|\.next|\.yarn|\.\w+_cache|[^/]+\.egg-info|cmakefiles"
    r"|(?:bin|obj|target)/(?:debug|release)|target/classes|build/(?:lib[^/]*|classes)|_build)/"
    # Deeper down, these names are as often packages (`go/build`).
    r"|^(?:build|dist|out|target|obj|venv|htmlcov)/|^packages/[^/]+/dist/"
)
_GENERATED_NAME = re.compile(
    r"(?:[.-]lock(?:\.json|\.ya?ml|b|file)?|\.(?:min|bundle)\.(?:[cm]?js|css)|\.(?:[cm]?[jt]s|css)\.map"
    r"|\.(?:snap|ambr|pyc|class|o|so|dll|jar|mo|orig|rej)|_pb2(?:_grpc)?\.pyi?|\.pb(?:\.gw)?\.(?:go|cc|h)"
    r"|[._]generated\.\w+|[._]gen\.(?:go|ts)|\.(?:designer|g)\.cs)$"
    r"|^(?:go(?:\.work)?\.sum|npm-shrinkwrap\.json)$|^zz_generated"
)

_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:_*tests_*|__mocks__|test_?data|testsuite|e2e|cypress|(?:unit|integration)[_-]?tests?"
    r"|[^/]+[._-]tests|[^/]+\.(?:unit)?test|src/(?:test|it|testfixtures|(?:android|integration)test))/"
    r"|^(?:test|testing|specs?|t)/"
)
# Below the top, these may be a library's own tools for testing, as `shop/test/client.py` would be.
_MAYBE_TEST_FOLDER = re.compile(r"/(?:test|spec)/")
_TEST_NAME = re.compile(
    r"^(?:test_.+\.(?:py|rb|c|cc|cpp)|tests?\.(?:rs|[jt]s)|tests\.py|conftest\.py)$"
    r"|(?:_(?:unit)?tests?|[.-]test|\.spec|\.test-d)\.(?:py|go|rs|rb|php|c|cc|cpp|cxx|h|[cm]?[jt]sx?)$"
    r"|_spec\.(?:rb|js)$|\.(?:phpt|feature)$"
)
_TEST_CLASS = re.compile(r"[a-z0-9](?:Tests?|IT)\.(?:java|kt|cs|php|cpp)$")

_TEST_AFFIXES = re.compile(r"^test_|(?:[._-](?:test|spec)s?|Tests?)$")

_CODE_NAME = re.compile(r"\.(?:py[ix]?|[cm]?[jt]sx?|go|rs|java|kt|[ch](?:pp|xx|h)?|cc|cs|rb|php|sh|vue)$")
_DOC_FOLDER = re.compile(
    r"^(?:docs?|documentation|examples?|man|news|changes)/"
    r"|(?:^|/)(?:changelogs?(?:\.d)?|\.changeset|newsfragments|release[_-]?notes)/"
)
_DOC_NAME = re.compile(
    r"\.(?:mdx?|markdown|rst|adoc|asciidoc|rdoc|pod)$"
    r"|^(?:readme|change(?:s|log)|history|news|release[_-]?notes|authors|contribut\w+|credits|licen[cs]e"
    r"|copying|notice|thanks|version(?=\.txt))(?:-[\w.-]+)?(?:\.txt|\.html)?$"
)

_CONFIG_NAME = re.compile(
    r"\.(?:toml|ya?ml|json[c5]?|ini|cfg|conf|properties|env|gradle(?:\.kts)?|cmake|mk|am|ac|bazel|bzl"
    r"|gemspec|csproj|vcxproj|sln|props|targets|config|neon|(?:xml|neon)\.dist|(?:config|conf)\.[cm]?[jt]s)$"
    r"|^(?:\.|dockerfile|(?:gnu)?makefile(?:\.\w+)?$|(?:requirements|constraints).*\.(?:txt|in)$)"
    r"|^(?:setup\.py|noxfile\.py|manifest\.in|pipfile|go\.mod|go\.work|pom\.xml|build\.xml|phpunit\.xml"
    r"|cmakelists\.txt|meson\.build|gemfile|rakefile|jenkinsfile|justfile|codeowners|build|workspace)$"
)
_CONFIG_FOLDER = re.compile(r"^(?:\.github|\.circleci|\.ci|\.devcontainer|requirements)/")


@lru_cache(maxsize=4096)
def role(path: str) -> Role:
    path = path[-_MAX_PATH_CHARS:].replace("\\", "/").removeprefix("./")
    lowered = path.lower()
    name = lowered.rpartition("/")[2]
    if _GENERATED_FOLDER.search(lowered) or _GENERATED_NAME.search(name):
        return "generated"
    if _in_test_folder(lowered) or _TEST_NAME.search(name) or _is_test_class(path):
        return "test"
    if _DOC_NAME.search(name) or _in_doc_folder(lowered):
        return "doc"
    if _CONFIG_NAME.search(name) or _CONFIG_FOLDER.search(lowered):
        return "config"
    return "doc" if name.endswith(".txt") else "source"


def is_named_after(test: str, path: str) -> bool:
    """As `test_cart.py` and `cart.spec.ts` are after `cart.py`, `cart.ts` or the folder `cart`."""
    own, stem = (each.rstrip("/").rpartition("/")[2] for each in (test, path))
    bare = _TEST_AFFIXES.sub("", own.rpartition(".")[0])
    return bare != own.rpartition(".")[0] and bare == (stem.rpartition(".")[0] or stem).strip("_")


def is_temporary(absolute_path: str) -> bool:
    return bool(_TEMPORARY.match(absolute_path[:_MAX_PATH_CHARS]))


def _in_test_folder(path: str) -> bool:
    if _TEST_FOLDER.search(path):
        return True
    return bool(_MAYBE_TEST_FOLDER.search(path)) and not path.endswith(".py") and "src/main/" not in path


def _is_test_class(path: str) -> bool:
    return bool(_TEST_CLASS.search(path)) and "src/main/" not in path


def _in_doc_folder(path: str) -> bool:
    """Below the top, code in a folder such as `changelog/` implements one."""
    found = _DOC_FOLDER.search(path)
    return found is not None and (found.start() == 0 or not _CODE_NAME.search(path))
