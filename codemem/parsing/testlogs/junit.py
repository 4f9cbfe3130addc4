"""JUnit XML, as most runners can write it. Tests are named `classname.name`."""

import re
from contextlib import suppress
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from codemem.model.episodes import Failure
from codemem.parsing.testlogs import phpunit
from codemem.parsing.testlogs.report import MAX_DETAILED, TestReport, report_of
from codemem.parsing.traces import final_failure, plain
from codemem.parsing.traces.stacks import failure, lines_of, message

_OPENINGS = ("<?xml", "<!", "<testsuite")
_ROOT = re.compile(r"<testsuites?[\s>/]")
# Declarations between joined files, and characters that runners write though XML forbids them.
_ILLEGAL = re.compile(r"<\?xml [^<>]{0,200}>|[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ESCAPED_COLOUR = re.compile(r"(?:&#27;|&#x1[bB];|#x1B)(?:\[[\d;]{0,30}m)?")
_ENTITY = re.compile(r"&(?!(?:lt|gt|amp|quot|apos);|#)")
_END = re.compile(r"</testsuites?>|<testsuites?\b[^<>]{0,2000}/>")


def read(log: str) -> TestReport | None:
    if not log.lstrip().startswith(_OPENINGS) or not (root := _ROOT.search(log)):
        return None
    # The prolog is left out, so no entity is ever defined, and references to any stay text.
    xml = _ESCAPED_COLOUR.sub("", _ILLEGAL.sub("", log[root.start() :]))
    tree, complete = _parse(_ENTITY.sub("&amp;", xml) if "<!ENTITY" in log[: root.start()] else xml)
    passed: list[str] = []
    failures: list[Failure] = []
    for case in tree.iter("testcase"):
        test = ".".join(dict.fromkeys(filter(None, (case.get("classname"), case.get("name")))))
        problem = next((child for child in case if child.tag in ("failure", "error")), None)
        if problem is not None:
            failures.append(_failure(problem, test) if len(failures) < MAX_DETAILED else Failure(test=test))
        elif case.find("skipped") is None:
            passed.append(test)
    return report_of("junit", failures, passed, (len(passed), len(failures)) if complete else None)


def _parse(xml: str) -> tuple[Element, bool]:
    """All that comes before the first fault, and whether the document was whole."""
    builder = TreeBuilder()
    tree = builder.start("reports", {})
    parser = XMLParser(target=builder)
    end = max((match.end() for match in _END.finditer(xml)), default=0)
    whole = xml if "<testcase" in xml[end:] or not end else xml[:end]
    with suppress(ParseError):
        parser.feed(f"<files>{whole}</files>")
        parser.close()
        return tree, True
    return tree, False


def _failure(problem: Element, test: str) -> Failure:
    text = plain(problem.text or "")
    if problem.get("message") is None and ".php:" in text:  # PHPUnit's text begins with the test's name.
        return phpunit.read_failure(text.strip().partition("\n")[2], test)
    found = final_failure(text, test)
    stated = message(lines_of(plain(problem.get("message") or text))) or problem.get("type", "")
    return found if found.error else failure(stated, test=test)
