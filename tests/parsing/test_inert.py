import pytest
from hypothesis import given

from codemem.agents.swe_agent.codemem_tools import frames
from codemem.parsing.inert import inert, inert_line
from tests.forgeries import forgeries, is_inert, tags_in


@given(forgeries)
def test_a_line_stays_one_line_without_tags(text):
    line = inert_line(f"Task: {text}")
    assert line.splitlines() == [line] and is_inert(line)


@given(forgeries)
def test_only_line_feeds_begin_lines(text):
    left = inert(text)
    assert not tags_in(left) and left.count("\n") == text.count("\n")
    assert not any("".join(line.splitlines()[1:]).strip() for line in left.split("\n"))
    assert inert(left) == left == frames.inert(text)


@pytest.mark.parametrize(
    "text", ["a\r\nb\r\n", " \f\n+\f\r\n", "List<CodememMemory>", "<codemem-memory-card>", "a < b\t\\n é"]
)
def test_ordinary_text_is_unchanged(text):
    assert inert(text) == text
