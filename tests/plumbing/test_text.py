import subprocess
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from codemem.plumbing.text import SAMPLE_BYTES, decode, encoding_of

WESTERN = ["café", "Größe", "Déjà vu à l'été", "20°C ±1", "it’s “5 €” – ok…\r\n", "fix it"]
COLOURED = "\x1b[31mFAILED\x1b[0m test_größe\n\x1b[32m✓\x1b[0m 总计\n"
ROW = '{"text": "总计 café"}\n'
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le"]


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
@pytest.mark.parametrize("text", WESTERN)
def test_short_western_text_is_read_in_every_encoding(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("text", [COLOURED, COLOURED * 200, '{"text": "导出报表时文件名变成乱码"}'], ids=len)
def test_colour_codes_and_other_scripts_are_read_in_every_encoding(text, encoding):
    assert decode(text.encode(encoding)) == text


@example("\x1b[31m¿Qué pasó?\x1b[0m")
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_valid_utf_8_is_read_as_utf_8(text):
    assert decode(text.encode()) == text


@given(st.text(st.characters(codec="utf-8", categories=["L", "N", "P", "S", "Zs"])))
def test_utf_16_with_a_bom_is_read_whatever_it_says(text):
    assert decode(text.encode("utf-16")) == text


@pytest.mark.parametrize(
    "text",
    [
        "src/a.py\0größe.py\0README.md\0",
        "started\n" + "\0" * 3000 + "done ✓\n",
        'SEPARATED = "a\0b\0c"  # The fields of one row, as the exporter writes them.\n',
    ],
    ids=len,
)
def test_nuls_do_not_make_utf_8_wide(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize("shift", range(3))
def test_a_few_nuls_do_not_make_utf_8_wide_where_the_sample_cuts_a_character(shift):
    text = "a\0b\0c" + " " * shift + "导出报表" * SAMPLE_BYTES
    assert decode(text.encode()) == text


@pytest.mark.parametrize("shift", range(3))
@pytest.mark.parametrize("start", ["", "x" * (SAMPLE_BYTES - 3)], ids=len)
def test_the_start_of_a_stream_may_end_inside_a_character(start, shift):
    data = (start + " " * shift + "导" * SAMPLE_BYTES).encode()
    assert encoding_of(data[:SAMPLE_BYTES]) == "utf_8_sig"


@pytest.mark.parametrize("before", [ROW, "plain\n"])
@pytest.mark.parametrize("stray", [b"\xe9", b"\x81", b"\xff"])
def test_a_stray_byte_changes_only_itself(before, stray):
    after = "plain\n" * 10 + ROW
    assert decode(before.encode() + stray + after.encode()) == f"{before}\ufffd{after}"


def test_a_cut_character_changes_only_itself():
    data = (ROW * 2).encode()
    for end in range(len(ROW.encode()), len(data)):
        assert decode(data[:end]) == data[:end].decode(errors="replace")


def test_a_byte_that_windows_1252_lacks_does_not_make_text_wide():
    assert decode(b"caf\xe9 \x81 ok!") == "café \x81 ok!"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("shift", range(4))
def test_utf_16_is_read_wherever_the_sample_or_the_file_ends(encoding, shift):
    text = ("all done " * SAMPLE_BYTES)[: SAMPLE_BYTES // 2 - shift] + "🎉🎉 ok"
    assert decode(text.encode(encoding)) == text
    assert decode(text.encode(encoding)[:41]).startswith("all done all done")


@given(st.binary())
def test_what_is_appended_leaves_the_earlier_text_as_it_was(more):
    earlier = ROW
    assert decode(earlier.encode() + more).startswith(earlier)


def test_importing_the_module_does_not_load_the_detector():
    script = "import sys, codemem.plumbing.text; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "charset_normalizer" not in loaded
