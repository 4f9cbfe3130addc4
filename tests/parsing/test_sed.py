import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.model.events import Replaced, Splice
from codemem.parsing.sed import perl_edits, sed_edits
from codemem.parsing.shell import Command, parse_shell

LINES = ["one", "f(two)", "three three", "four"]


def edit(script):
    command = parse_shell(script)[0].commands[0]
    (found,) = perl_edits(command) if command.name == "perl" else sed_edits(command, {"new.txt": "x\ny\n"})
    return found


def applied(splices, lines):
    lines = list(lines)
    for splice in reversed(splices):
        lines[splice.start : splice.end] = splice.lines
    return lines


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("sed -i 's/three/3/'", "one,f(two),3 three,four"),
        ("sed -i 's/three/3/2'", "one,f(two),three 3,four"),
        ("sed -i '' 's|THREE|[&]|gI'", "one,f(two),[three] [three],four"),
        (r"sed -i 's/f(\(.*\))/\1\n\x27/'", "one,two,',three three,four"),
        (r"sed -E -i.bak 's/f\((t|x)+wo\)/\1/'", "one,t,three three,four"),
        ("sed -i '2,3s/^/#/'", "one,#f(two),#three three,four"),
        ("sed -i '0,/o/s/o/0/'", "0ne,f(two),three three,four"),
        ("sed -i -e 1d -e '$d'", "f(two),three three"),
        ("sed -i '/two/,+1d'", "one,four"),
        ("sed -i '/one/,/three/c\\\n  a\\\n  b'", "  a,  b,four"),
        (r"sed -i '/two/a\  x'", "one,f(two),  x,three three,four"),
        ("sed -i '1i x'", "x,one,f(two),three three,four"),
        ("sed -i '3r /tmp/new.txt'", "one,f(two),three three,x,y,four"),
        ("sed -i '/t/{s/e/E/g;/two/d}'", "one,thrEE thrEE,four"),
        (r"sed -i 's/[[:space:]]\+/_/'", "one,f(two),three_three,four"),
        (r"perl -pi -e 's/f\((\w+)\)/$1 & $&/'", "one,two & f(two),three three,four"),
        (r"perl -0pi -e 's/one\nf/g/'", "g(two),three three,four"),
    ],
)
def test_a_known_file_is_edited_as_the_program_would(command, expected):
    found = edit(command + " a.txt")
    assert (found.path, ",".join(applied(found.plan(LINES), LINES))) == ("a.txt", expected)


def test_line_numbers_need_no_text():
    assert edit("sed -i '7,8c x' a").plan([None]) == [Splice(6, 8, ("x",))]


@pytest.mark.parametrize("script", ["2s/a/b/", "/one/,/four/d", "$a x", "s/zero/0/", "N;d", r"s/\(o\)\1/x/"])
def test_what_cannot_be_worked_out_has_no_plan(script):
    assert edit(f"sed -i '{script}' a").plan(["one", None, "four", None]) is None


def test_a_literal_substitution_still_gives_its_texts():
    assert edit(r"sed -i 's/a.b(c\[0\])/& + 1/' f").fallback == Replaced(
        "f", "a.b(c[0])", "a.b(c[0]) + 1", True
    )
    assert edit("sed -i 's/a.*/b/' f").fallback is None


def test_without_the_in_place_flag_nothing_is_edited():
    assert sed_edits(Command(["sed", "s/a/b/", "f"]), {}) == []


@given(st.text("sadicr/\\,;{}$^*.[]()&+012 \no", max_size=14), st.lists(st.sampled_from([*LINES, None])))
def test_any_script_gives_ordered_splices_or_none(script, lines):
    edits = sed_edits(Command(["sed", "-i", "-e", script, "f"]), {})
    bounds = [at for splice in edits[0].plan(lines) or [] for at in (splice.start, splice.end)]
    assert bounds == sorted(bounds)
