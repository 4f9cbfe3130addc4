import unicodedata

import pytest

from codemem import Memory
from codemem.settings import Settings
from tests.histories import add, patch_session, search, sessions, stock, user

NOTES = {
    "german": "Der Betrag für Müller wird auf den Rechnungen falsch gerundet",
    "russian": "Перед деплоем нужно запускать миграции базы",
    "spanish": "Las migraciones se ejecutan antes del despliegue",
    "hindi": "किताबें सूची में नहीं दिखतीं",
}


@pytest.fixture(scope="module", params=["onnx", "none"])
def stocked(request, tmp_path_factory):
    with Memory(settings=Settings(tmp_path_factory.mktemp("spelling"), embedder=request.param)) as memory:
        stock(memory)
        add(memory, "timeout", patch_session("The read timeout is ignored by the pool", "net/pool.py"))
        add(memory, "upload", patch_session("A multipart upload loses its file name", "net/forms.py"))
        for name, note in NOTES.items():
            add(memory, name, [user(note)])
        yield memory


@pytest.mark.parametrize(
    ("query", "session"),
    [
        ("timout", "timeout"),
        ("timeoutt ignored", "timeout"),
        ("mulitpart uplaod", "upload"),
        ("thumbnials sidewys?", "thumbnails"),
        ("muller", "german"),
        (unicodedata.normalize("NFD", "Müller"), "german"),
        ("Rechnung", "german"),
        ("миграция", "russian"),
        ("migración", "spanish"),
        ("किताब", "hindi"),
    ],
)
def test_a_slip_an_accent_or_an_ending_is_forgiven(stocked, query, session):
    assert sessions(search(stocked, query))[0] == session


@pytest.mark.parametrize("query", ["spool", "pools.txt/uplaod.cfg", "kerberos"])
def test_another_word_or_a_path_is_not_taken_for_a_slip(stocked, query):
    assert "upload" not in sessions(search(stocked, query)) and not search(stocked, "spool kerberos")
