import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.plumbing.text import SAMPLE_BYTES, decode

WESTERN = ["café", "Größe", "Déjà vu à l'été", "20°C ±1", "it’s “5 €” – ok…\r\n", "fix it"]
COLOURED = "\x1b[31mFAILED\x1b[0m test_größe\n\x1b[32m✓\x1b[0m 总计\n"
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le"]


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
@pytest.mark.parametrize("text", WESTERN)
def test_short_western_text_is_read_in_every_encoding(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("text", [COLOURED, COLOURED * 200, '{"text": "导出报表时文件名变成乱码"}'], ids=len)
def test_colour_codes_and_other_scripts_are_read_in_every_encoding(text, encoding):
    assert decode(text.encode(encoding)) == text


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


def test_a_stray_byte_or_a_cut_character_changes_only_itself():
    whole = "总计 café".encode()
    assert decode(whole + b" \xe9 " + whole) == "总计 café é 总计 café"
    assert decode(whole + "总".encode()[:2]).startswith("总计 café")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("shift", range(4))
def test_utf_16_is_read_wherever_the_sample_or_the_file_ends(encoding, shift):
    text = ("all done " * SAMPLE_BYTES)[: SAMPLE_BYTES // 2 - shift] + "🎉🎉 ok"
    assert decode(text.encode(encoding)) == text
    assert decode(text.encode(encoding)[:41]).startswith("all done all done")


@given(st.binary())
def test_what_is_appended_leaves_the_earlier_text_as_it_was(more):
    earlier = "总计 café\n" * SAMPLE_BYTES
    assert decode(earlier.encode() + more).startswith(earlier)


def test_ordinary_text_does_not_load_the_detector():
    script = "import sys, codemem.plumbing.text as text; text.decode(b'caf\\xe9'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "charset_normalizer" not in loaded
