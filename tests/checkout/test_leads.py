import pytest

from codemem.model.episodes import Anchor, Lead
from codemem.search.query import read_query
from tests.checkout.repos import Repo
from tests.histories import add, patch_session, search, sessions, stock

IMPORTER = "def read_payments(path):\n    return [to_cents(row) for row in rows_of(path)]\n"


@pytest.fixture
def shop(tmp_path):
    repo = Repo.init(tmp_path / "shop")
    repo.commit({"bank/importer.py": IMPORTER, "bank/cli.py": "read_payments('a')\n"})
    return repo


def leads(checkout, query):
    return checkout.leads(read_query(query).code_names)


@pytest.mark.parametrize("query", ["read_payments is off", "/srv/shop/bank/importer.py::read_payments"])
def test_a_name_leads_to_its_definition_and_to_what_that_calls(shop, query):
    called = [Lead(Anchor("", name), is_called=True) for name in ("to_cents", "rows_of")]
    assert leads(shop.checkout, query) == [Lead(Anchor("bank/importer.py", "read_payments")), *called]


def test_an_excluded_file_is_not_read(shop):
    shop.git("config", "codemem.exclude", "bank/importer.py")
    assert leads(shop.checkout, "read_payments") == []


def test_a_pinned_checkout_leads_into_its_own_tree(shop):
    shop.commit({"bank/importer.py": None})
    assert leads(shop.checkout, "read_payments") == []
    assert leads(shop.checkout.as_of("HEAD~"), "read_payments")


@pytest.mark.parametrize(
    "query", ["the import is off", "other/place.py::read_payments", "`--output=x` $(a_b) .*"]
)
def test_other_words_lead_nowhere(shop, query):
    assert leads(shop.checkout, query) == []


def test_a_fix_one_call_further_is_found_only_with_the_checkout(memory, shop):
    heading = "def to_cents(text):"
    add(stock(memory), "cents", patch_session("Floats drop a penny", "bank/money.py", heading=heading))

    def signals(**more):
        found = search(memory, "read_payments is off", min_score=0, explain=True, **more)
        return found[sessions(found).index("cents")]["signals"]

    assert "called" in signals(checkout=shop.path) and "called" not in signals()
