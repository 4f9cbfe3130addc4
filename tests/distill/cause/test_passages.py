from codemem.distill.cause.passages import MAX_QUOTE_CHARS, passage_around, quote_of, sentences_of


def quote(prose, *chances):
    sentences = sentences_of(prose)
    span = passage_around(sentences, chances, chances.index(max(chances)))
    return quote_of(sentences[span.start : span.stop])


def test_a_quote_takes_in_the_neighbours_that_explain_too():
    prose = "Found it. The key is lowered. The index is not. Let me fix it."
    assert quote(prose, 0.01, 0.9, 0.3, 0.01) == "The key is lowered. The index is not."


def test_a_sentence_that_leans_back_brings_the_one_before():
    prose = "The key is lowered. This makes every lookup miss."
    assert quote(prose, 0.02, 0.9) == prose


def test_no_quote_crosses_a_heading():
    prose = "The key is lowered first.\n\n**Fix**\n\nThe index is lowered too."
    assert quote(prose, 0.9, 0.8) == "The key is lowered first."


def test_a_line_of_code_is_quoted_and_a_long_block_is_left_out():
    prose = "The key is lowered:\n```python\n{}\n```\nThe index is not."
    assert quote(prose.format("k.lower()"), 0.9, 0.8) == "The key is lowered: `k.lower()`. The index is not."
    assert quote(prose.format("a\nb\nc"), 0.9, 0.8) == "The key is lowered: … The index is not."


def test_a_long_explanation_ends_with_a_whole_sentence():
    said = quote("The key is lowered before each of the lookups. " * 30, *[0.9] * 30)
    assert MAX_QUOTE_CHARS - 100 < len(said) <= MAX_QUOTE_CHARS
    assert said.endswith("lookups.")


def test_sentences_end_at_stops_but_not_at_abbreviations():
    texts = ["Keys, e.g. Name, miss... Why?", "`get` lowers.", "It is 1. or so!", "A键错了。", "所以！"]
    assert [each.text for each in sentences_of(" ".join(texts[:4]) + texts[4])] == texts
