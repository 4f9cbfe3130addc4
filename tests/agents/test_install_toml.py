import tomllib
from copy import deepcopy

import tomlkit
from hypothesis import given
from hypothesis import strategies as st

from codemem.agents.setup.toml_text import rewrite

KEYS = st.text("a.:/\\\"' ]#é", min_size=1, max_size=4)
TABLES = st.dictionaries(KEYS, st.fixed_dictionaries({"hash": st.text('ab"\n[', max_size=3)}), max_size=4)


def with_state(data, tables):
    return data | {"hooks": {"state": deepcopy(tables)}}


@given(TABLES, TABLES, st.sampled_from(["\n", "\r\n"]))
def test_any_tables_become_any_others_and_the_comments_around_them_stay(old, new, newline):
    above, below = (
        "# Top\nmodel = 'x'  # why\n\n",
        "\n# About features\n[features]\nlist = [\n  [1],\n]\n# End\n",
    )
    text = (above + tomlkit.dumps(with_state({}, old)) + below).replace("\n", newline)
    edited = rewrite(text, with_state(tomllib.loads(text), new))
    assert tomllib.loads(edited).get("hooks", {}).get("state", {}) == new
    assert edited.startswith(above.rstrip().replace("\n", newline))
    assert below.replace("\n", newline).strip() in edited and edited.count("\n") == edited.count(newline)


@given(TABLES)
def test_taking_out_what_was_added_restores_the_bytes(tables):
    text = "[features]\nhooks = true\n# End\n"
    data = tomllib.loads(text)
    assert rewrite(rewrite(text, with_state(data, tables)), data) == text
