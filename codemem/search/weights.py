"""Every number that decides the order of results, and when there are none."""

# fmt: off
# Fitted by tools/fit_weights.py, which rewrites this block.
FITTED = {
    "meaning": 0.25,
    "title_meaning": 0.08,
    "task": 0.2,
    "anchors": 0.3,
    "edits": 0.3,
    "prose": 0.15,
    "title_in_task": 0.1,
    "mentions": 0.1,
}
MIN_SCORE = 0.2
WITHOUT_MEANING = 1.8
# End of the fitted block.
# fmt: on

# No benchmark has enough cases of these to fit them.
CHOSEN = {
    "version": 0.04,
    "other_repository": -0.08,
    "advice": 0.15,
    "verbatim": 0.10,
    "words_for_meaning": 1.0,
}
WEIGHTS = FITTED | CHOSEN

# What is left of an episode's lead over MIN_SCORE. Noise moves it down the list, never off it.
NOISE = {
    "failed": 0.7,
    "unverified": 0.98,
    "no_change": 0.85,
    "bulk": 0.6,
    "duplicate": 0.5,
}
