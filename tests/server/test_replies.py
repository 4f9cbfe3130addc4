from codemem.errors import FormatError, StoreError
from codemem.server.replies import answer


def raising(error):
    def work():
        raise error

    return work


def test_a_store_error_asks_for_a_retry():
    reply = answer(raising(StoreError("The disk is full")))
    assert (reply.status_code, reply.headers["Retry-After"]) == (503, "2")
    assert reply.body == b'{"detail":{"reason":"The disk is full"}}'


def test_a_store_from_the_future_is_explained():
    reply = answer(raising(FormatError("Upgrade codemem")))
    assert (reply.status_code, reply.body) == (500, b'{"detail":{"reason":"Upgrade codemem"}}')


def test_a_bug_is_logged_without_its_message(caplog):
    reply = answer(raising(KeyError("private")))
    assert reply.status_code == 500
    assert "KeyError" in caplog.text
    assert "private" not in caplog.text + reply.body.decode()
