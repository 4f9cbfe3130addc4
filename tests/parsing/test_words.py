from hypothesis import given
from hypothesis import strategies as st

from codemem.parsing.words import distinct_words, folded, is_identifier, terms, words


def test_an_identifier_is_kept_whole_and_in_parts():
    assert terms("the parseHeaders") == ["parseheaders", "pars", "header"]


def test_forms_of_a_word_meet():
    assert terms("Rounding totals") == terms("rounded total")


def test_chinese_is_cut_into_pairs():
    assert words("fix订单列表") == ["fix", "订单", "单列", "列表"]


def test_only_code_spelling_makes_an_identifier():
    assert list(filter(is_identifier, words("Total HTTP line_total lineTotal"))) == [
        "line_total",
        "lineTotal",
    ]


@given(st.text())
def test_any_text_gives_terms_without_blanks(text):
    assert all(term.split() == [term] for term in terms(text))


@given(st.lists(st.text() | st.text("aZ_1 .→é\u0301Σ订单\xa0").map(lambda text: text * 30), max_size=3))
def test_the_distinct_words_of_texts_are_those_that_a_query_would_have(texts):
    assert distinct_words(texts) == {folded(word) for text in texts for word in words(text.lower())}
