from hypothesis import given
from hypothesis import strategies as st

from codemem.model.events import Replaced, Splice
from codemem.parsing.scripts import script_edits

READ = "import re\nfrom pathlib import Path\np = Path('cart.py')\ns = p.read_text()\n"
LINES = "with open('cart.py') as f:\n    lines = f.readlines()\n{}\nopen('cart.py', 'w').writelines(lines)\n"


@given(st.text(min_size=1), st.text())
def test_any_replacement_that_is_written_back_is_found(old, new):
    script = READ + f"old = {old!r}\nif old in s:\n    p.write_text(s.replace(old, {new!r}, 1))"
    assert script_edits(script) == [Replaced("cart.py", old, new)]


def test_a_replacement_that_is_never_written_is_no_edit():
    assert script_edits(READ + "s = s.replace('a', 'b')\nPath('report.txt').write_text(s)") == []


def test_a_regular_expression_spans_the_known_lines():
    (edit,) = script_edits(READ + r"p.write_text(re.sub(r'(b).c', r'\g<1>!', s, flags=re.DOTALL))")
    assert edit.plan([None, "a", "b", "c", "d", None]) == [Splice(2, 4, ("b!",))]


def test_lines_replaced_by_number_are_spliced():
    (edit,) = script_edits(LINES.format("at = 3\nlines[at : at + 2] = ['x\\n', 'y\\n']"))
    assert edit.plan([None]) == [Splice(3, 5, ("x", "y"))]


def test_a_position_found_by_a_loop_gives_an_edit_without_a_plan():
    (edit,) = script_edits(LINES.format("at = 0\nfor i, x in enumerate(lines):\n    at = i\nlines[at] = 'x'"))
    assert (edit.path, edit.plan(["a"])) == ("cart.py", None)


def test_a_file_that_the_script_made_is_not_the_projects():
    assert script_edits("open('t', 'w').write('a')\nopen('t', 'w').write(open('t').read() + 'b')") == []


@given(st.text())
def test_text_that_opens_no_file_gives_nothing(text):
    assert script_edits("write\n" + text) == []
