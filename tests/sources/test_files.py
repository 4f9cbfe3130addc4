from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.errors import InvalidInput
from codemem.sources.files import Evidence, UnknownFormat, read_file
from tests.sessions import DIFF, FAILED, PASSED

TRACE = 'Traceback (most recent call last):\n  File "cart/pricing.py", line 2, in total\nTypeError: no sum\n'


def read(folder, content):
    (folder / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_file(folder / "file")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (DIFF, "diff"),
        (f"Try this:\n{DIFF}", "diff"),
        (f"From 4f1c2ab Mon Sep 17\nSubject: Fix\n\n{TRACE}---\n{DIFF}", "diff"),
        (PASSED, "log"),
        (TRACE, "log"),
        (f"[INFO] starting\n{FAILED}", "log"),
        (f"AssertionError: texts differ\n{DIFF}{FAILED}", "log"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_diffs_and_logs_are_told_apart(tmp_path, text, kind, encoding):
    assert read(tmp_path, text.replace("\n", "\r\n").encode(encoding)) == Evidence(kind, text)


def test_a_huge_log_keeps_its_head_and_tail(tmp_path):
    text = read(tmp_path, "collecting\n" + f"{'noise ' * 30}\n" * 5000 + FAILED).text
    assert text.startswith("collecting\n") and text.endswith(FAILED)
    assert len(text) < 410_000


@pytest.mark.parametrize(
    "text",
    [
        "# Notes\n\nValueError: is what it raises.\nMore.\n",
        "Read on.\n" * 40 + DIFF,
        '{"name": "shop"}',
        "[]",
    ],
)
def test_other_files_are_unknown(tmp_path, text):
    with pytest.raises(UnknownFormat):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf\r\n", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff", "binary"),
        (b'[\n {"role": "user",\n  "content": "Tot', "line 3: it ends too early"),
        (b'{\n "a": 1\n "b": 2\n}', "line 3: expecting ','"),
        (b"\x1f\x8bnot really gzip", "compressed"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(tmp_path, content)


def test_a_missing_file_names_its_cause(tmp_path):
    with pytest.raises(InvalidInput, match="No such file"):
        read_file(tmp_path / "missing")


@given(st.binary(max_size=40), st.integers(0, len(DIFF)))
def test_damage_raises_nothing_unforeseen(tmp_path_factory, junk, at):
    with suppress(InvalidInput):
        found = read(tmp_path_factory.getbasetemp(), DIFF[:at].encode() + junk + DIFF[at:].encode())
        assert isinstance(found, Evidence)
