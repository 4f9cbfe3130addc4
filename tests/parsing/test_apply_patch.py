from hypothesis import given
from hypothesis import strategies as st

from codemem.model.events import Removed, Replaced, Wrote
from codemem.parsing.apply_patch import parse_apply_patch


def test_each_hunk_and_file_becomes_an_edit():
    patch = (
        "*** Begin Patch\n*** Update File: a.py\n@@ def f():\n x\n-y\n+z\n@@\n-gone\n*** End of File\n"
        "*** Add File: b.py\n+new\n*** Delete File: c.py\n*** End Patch\n"
    )
    assert parse_apply_patch(patch) == [
        Replaced("a.py", "x\ny", "x\nz"),
        Replaced("a.py", "gone\n", ""),
        Wrote("b.py", "new\n", created=True),
        Removed("c.py"),
    ]


@given(st.lists(st.text(st.characters(exclude_characters="\r\n"))))
def test_an_added_file_keeps_any_lines(lines):
    patch = "*** Add File: a\n" + "".join(f"+{line}\n" for line in lines) + "*** End Patch"
    assert parse_apply_patch(patch) == [Wrote("a", "".join(line + "\n" for line in lines), created=True)]
