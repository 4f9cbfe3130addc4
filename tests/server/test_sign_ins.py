import time

from codemem.server.keys import UNSCOPED, Scope, digest_of
from codemem.server.sign_ins import LASTS_SECONDS, SignIns

KEYS = {digest_of("main"): UNSCOPED, digest_of("reader"): Scope(read_only=True)}


def test_a_token_has_its_key_s_scope_wherever_that_key_is_accepted():
    token = SignIns(KEYS).begin("reader")
    assert SignIns(KEYS).scope_of(token) == Scope(read_only=True)
    assert SignIns({digest_of("main"): UNSCOPED}).scope_of(token) is None
    assert SignIns(KEYS).begin("wrong") is SignIns({}).begin("") is None


def test_a_token_that_was_altered_ended_or_outlived_opens_nothing(monkeypatch):
    sign_ins = SignIns(KEYS)
    token, ended = sign_ins.begin("main"), sign_ins.begin("main")
    sign_ins.end(ended)
    assert {sign_ins.scope_of(each) for each in (ended, f"9{token}", token[:-1], "", "é..")} == {None}
    assert sign_ins.scope_of(token) == UNSCOPED
    later = time.time() + LASTS_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert sign_ins.scope_of(token) is None
