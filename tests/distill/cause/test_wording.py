from codemem.distill.cause.wording import tokens_of


def test_a_negation_is_a_token_of_its_own_and_all_code_looks_alike():
    assert tokens_of("It doesn't call `f()` in a/b.py, n't 12") == [
        *("it", "does", "not", "call", "CODE", "in", "CODE", ",", "not", "0")
    ]
