import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.checkout.source import Passage, Source, source_of
from codemem.parsing.symbols import is_called

FILES = {
    "a.py": "class A:\n    @cached\n    def run(\n        self,\n    ):\n"
    '        return """\nflush left\n"""\n\n'
    "    def stop(self):\n# aside\n        self.run()\n\n\ndef run():\n    pass\n",
    "a.rs": "impl A {\n    #[inline]\n    fn run(&self) {\n        go();\n    }\n\n    fn stop() {}\n}\n",
    "a.rb": "module M\n  class A\n    def run\n      go\n    rescue\n      stop\n    end\n  end\nend\n",
    "A.java": "class A\n{\n    void run()\n    {\n        go();\n    }\n\n    void run(int n) { }\n}\n",
}


@pytest.mark.parametrize("path", FILES)
def test_a_lookup_agrees_with_the_whole_outline(path):
    outline = Source(path, FILES[path]).definitions
    assert outline
    for symbol in ["run", *(each.name for each in outline)]:
        expected = [each for each in outline if is_called(each.name, symbol)]
        assert Source(path, FILES[path]).find(symbol) == expected


@given(st.sampled_from(list(FILES)), st.lists(st.sampled_from("".join(FILES.values()).split("\n"))))
def test_a_lookup_in_broken_code_gives_only_that_name(path, lines):
    assert all(is_called(each.name, "run") for each in Source(path, "\n".join(lines)).find("run"))


def test_a_passage_has_whole_lines_however_they_are_wrapped():
    passage = Passage(["x = add(", "    1, 2", ")", "return x + 1"])
    assert passage.has(["x = add(1, 2)"])
    assert not passage.has(["return x"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_file_has_the_same_text_in_every_encoding(encoding):
    text = "def price():\n    return '5 €'\n"
    assert source_of("a.py", text.encode(encoding)).text == text


def test_a_binary_file_has_no_source():
    assert source_of("logo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\1\0\0\0\1\0") is None
