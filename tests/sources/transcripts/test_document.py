import gzip

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from codemem.sources.transcripts.document import Document
from tests.sessions import jsonl

ROWS = [{"text": "café \u2028 总计"}, {"n": 2}, {"n": 3}]
TEXT = jsonl(ROWS)
SPELLINGS = {
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "utf-16-le": TEXT.encode("utf-16-le"),
    "utf-16-be": TEXT.encode("utf-16-be"),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "cr in utf-16": TEXT.replace("\n", "\r").encode("utf-16"),
    "blank lines": ("\n \n" + TEXT.replace("\n", "\n\n")).encode(),
    "cut last row": TEXT.encode() + b'{"n": "\xe6\x80',
    "cut first row": b'{"n": \n' + TEXT.encode(),
    "invalid bytes": TEXT.encode().replace(b"\n", b"\n\xff\xfe\n", 1),
    "gzip": gzip.compress(TEXT.encode()),
    "gzip without its end": gzip.compress(TEXT.encode())[:-8],
    "zstd in frames": zstandard.compress(TEXT[:9].encode()) + zstandard.compress(TEXT[9:].encode()),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_rows(tmp_path, spelling):
    (tmp_path / "file").write_bytes(SPELLINGS[spelling])
    document = Document(tmp_path / "file")
    assert list(document.rows()) == document.first_rows == ROWS
    assert (document.value, document.fault, document.is_binary) == (None, "", False)


def test_an_array_with_an_item_on_each_line_loses_no_row(tmp_path):
    (tmp_path / "file").write_text('[\n{"n": 1},\n{"n": 2}\n]\n')
    document = Document(tmp_path / "file")
    assert (document.first_rows, document.value) == ([{"n": 1}, {"n": 2}], [{"n": 1}, {"n": 2}])


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\n\ufeff")), min_size=1))
def test_only_a_line_feed_ends_a_line(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "lines"
    path.write_bytes("".join(f"{line}\n" for line in lines).encode())
    assert list(Document(path).lines()) == lines


def test_a_progress_bar_stays_one_line(tmp_path):
    (tmp_path / "file").write_bytes(b"10%\r100%\ndone\n")
    assert list(Document(tmp_path / "file").lines()) == ["10%\r100%", "done"]


def test_windows_1252_is_read_however_late_it_shows(tmp_path):
    lines = ["plain"] * 5000 + ["Größe: 5 €"]
    (tmp_path / "file").write_bytes("\r\n".join(lines).encode("cp1252"))
    assert list(Document(tmp_path / "file").lines()) == lines
