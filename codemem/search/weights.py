"""Every number that decides the order of results, and when there are none."""

# Fitted by tools/fit_weights.py, which rewrites this block.
FITTED = {
    "meaning": 0.08,
    "place_meaning": 0.133,
    "task": 0.0,
    "anchors": 0.104,
    "edits": 0.165,
    "text": 0.129,
    "title_in_task": 0.079,
    "title_in_anchors": 0.06,
    "title_in_edits": 0.036,
    "title_in_text": 0.346,
    "mentions": 0.185,
    "symbol": 0.098,
    "path": 0.114,
    "file_vote": 0.383,
}
MIN_SCORE = 0.277
WITHOUT_MEANING = 1.83
# End of the fitted block.

# The benchmarks have too few cases of these to fit them.
CHOSEN = {
    "error": 0.04,
    "frame": 0.04,
    "quoted_code": 0.02,
    "other_repository": -0.1,
    "short_query": 0.035,  # A few words cannot gather as much evidence as a whole issue.
    "verbatim": 0.1,
    "words_for_meaning": 1.0,
}
WEIGHTS = FITTED | CHOSEN
ADVICE_MEANING = 0.46  # Advice this near in meaning is returned even if it shares no word with the query.
RUNNER_UP = 0.8  # Of the threshold, once the best match has passed it.
LONE_EPISODE, FULL_STORE = 0.85, 30  # The threshold's share for one episode, and the size where it is whole.
OWN_REPOSITORY = 0.08  # These two count towards the threshold, and not towards the score.
MISSING_FIX = 0.1

VERSION_GAIN = 0.15  # The same commit raises a score by this much of itself.

# Noise, staleness and feedback multiply the score.
FACTORS = {
    "failed": 0.8,
    "unverified": 0.98,
    "no_change": 0.9,
    "no_work": 0.8,
    "bulk": 0.8,
    "duplicate": 0.8,
    "no_source": 0.6,  # These two are for commits only, and were chosen with `codemem replay history`.
    "same_files": 0.75,
    "superseded": 0.9,
    "changed": 0.95,
    "moved": 0.97,
    "gone": 0.7,
    "unmerged": 0.85,
    "helpful": 1.1,  # These two count once for each vote, up to three.
    "misleading": 0.75,
}
