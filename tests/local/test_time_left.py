from codemem.local.time_left import TimeLeft


def test_the_pace_leaves_out_the_start_and_what_took_no_work():
    now = 100.0
    left = TimeLeft(map(str, range(31)), lambda: now)
    left.stored("0")
    left.stored("a session")
    assert left.seconds is None
    for number in range(1, 11):
        now += 1
        left.passed("a merge")
        left.stored(str(number))
    assert left.seconds == 20


def test_a_burst_is_too_short_to_tell():
    left = TimeLeft("abcd", lambda: 5.0)
    left.stored("a")
    left.stored("b")
    assert left.seconds is None
