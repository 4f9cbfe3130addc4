"""Every number that decides the order of results, and when there are none."""

# Fitted by tools/fit_weights.py, which rewrites this block.
FITTED = {
    "meaning": 0.08,
    "place_meaning": 0.12,
    "task": 0.1,
    "anchors": 0.007,
    "edits": 0.142,
    "text": 0.13,
    "title_in_task": 0.0,
    "title_in_anchors": 0.087,
    "title_in_edits": 0.0,
    "title_in_text": 0.293,
    "mentions": 0.17,
    "symbol": 0.097,
    "path": 0.11,
    "passage": 0.035,
    "distinction": 0.163,
    "under_test": 0.192,
    "defined": 0.014,
    "called": 0.117,
    "exact_string": 0.1,
    "advice": 0.146,
}
WITHOUT_MEANING = 1.83
CONFIDENCE = {
    "session": {
        "bias": 3.77,
        "evidence": 3.25,
        "lead": 0.92,
        "usual_mentions": -3.75,
        "few_episodes": -0.4,
        "words_only": -0.07,
        "looked_up": 0.23,
        "quoted": 1.04,
        "failure": -0.96,
        "failure_at_it": -0.16,
        "novelty": -0.49,
        "length": -0.08,
        "beside_the_code": -1.48,
    },
    "commit": {
        "bias": 0.99,
        "evidence": 2.24,
        "lead": 0.77,
        "usual_mentions": 1.0,
        "few_episodes": 0.34,
        "words_only": 0.08,
        "looked_up": 0.4,
        "quoted": 0.4,
        "failure": -1.29,
        "failure_at_it": 0.13,
        "breadth": 0.41,
    },
    "advice": {
        "bias": -4.3,
        "evidence": 0.88,
        "lead": 0.47,
        "usual_mentions": -2.26,
        "few_episodes": 0.04,
        "words_only": 2.76,
        "brevity": 2.81,
        "meaning": 4.86,
        "evidence_of_words": 0.56,
    },
}
# End of the fitted block.

# The histories have too few cases of these to fit them.
CHOSEN = {
    "error": 0.04,
    "frame": 0.04,
    "quoted_code": 0.02,
    "other_repository": -0.1,
    "verbatim": 0.1,
    "words_for_meaning": 1.0,
}
WEIGHTS = FITTED | CHOSEN

# What a chance of being right is worth. They weigh an agent's reading against what it may gain.
WORTH_A_REPLY = 0.058  # The mean of the likeliest three.
WORTH_A_LINE = 0.02
WORTH_A_CARD = 0.04
WORTH_A_WARNING = 0.15
# A commit or a note tells less than a session, which has the cause and what was tried as well.
WORTH_IF_RIGHT = {"session": 1.0, "commit": 0.6, "advice": 0.6}
CONFIDENT = 0.5
WORTH_INTERRUPTING = 0.6  # The hook speaks unasked.

# In the replay fixtures, a checkout lacks a relevant match this many times as often as another match.
MISSING_FIX_ODDS = 2.2

LEAD = 1.01  # What must go before another result gets this much of its score.
RERANKER_GAIN = 0.01  # For each logit.
VERSION_GAIN = 0.15  # The same commit raises a score by this much of itself.

# Noise, staleness and feedback multiply the score.
FACTORS = {
    "failed": 0.8,
    "unverified": 0.98,
    "no_change": 0.9,
    "no_work": 0.8,
    "chore": 0.5,
    "bulk": 0.8,
    "duplicate": 0.8,
    "no_source": 0.6,  # These two are for commits only, and were chosen with `codemem replay history`.
    "same_files": 0.75,
    "superseded": 0.9,
    "changed": 0.95,
    "moved": 0.97,
    "gone": 0.6,
    "unmerged": 0.85,
    "helpful": 1.1,  # These two count once for each vote, up to three.
    "misleading": 0.75,
}
