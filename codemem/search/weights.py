"""Every number that decides the order of results, and when there are none."""

# Fitted by tools/fit_weights.py, which rewrites this block.
FITTED = {
    "meaning": 0.1,
    "place_meaning": 0.046,
    "task": 0.15,
    "anchors": 0.073,
    "edits": 0.141,
    "text": 0.15,
    "title_in_task": 0.0,
    "title_in_anchors": 0.069,
    "title_in_edits": 0.0,
    "title_in_text": 0.255,
    "mentions": 0.122,
    "symbol": 0.105,
    "path": 0.076,
    "file_vote": 0.421,
    "passage": 0.063,
    "distinction": 0.207,
    "under_test": 0.142,
    "defined": 0.092,
    "called": 0.054,
    "exact_string": 0.037,
    "frame": 0.026,
    "advice": 0.199,
}
WITHOUT_MEANING = 1.6
CONFIDENCE = {
    "session": {
        "bias": 3.97,
        "evidence": 3.31,
        "lead": 0.88,
        "usual_mentions": -3.71,
        "few_episodes": -0.41,
        "words_only": -0.03,
        "looked_up": 0.98,
        "novelty": -0.26,
        "failure": -0.81,
        "length": -0.06,
        "beside_the_code": -1.2,
    },
    "commit": {
        "bias": 0.85,
        "evidence": 2.03,
        "lead": 0.83,
        "usual_mentions": 0.14,
        "few_episodes": 0.21,
        "words_only": 0.1,
        "looked_up": 0.96,
        "breadth": 0.5,
    },
    "advice": {
        "bias": -3.02,
        "evidence": 0.95,
        "lead": 0.57,
        "usual_mentions": -2.71,
        "few_episodes": 0.34,
        "words_only": 1.76,
        "brevity": 2.08,
        "meaning": 4.03,
    },
}
# End of the fitted block.

# The histories have too few cases of these to fit them.
CHOSEN = {
    "error": 0.04,
    "quoted_code": 0.02,
    "other_repository": -0.1,
    "verbatim": 0.1,
    "words_for_meaning": 1.0,
}
WEIGHTS = FITTED | CHOSEN

# What a chance of being right is worth. They weigh an agent's reading against what it may gain.
WORTH_A_REPLY = 0.067  # The mean of the likeliest three.
WORTH_A_LINE = 0.02
WORTH_A_CARD = 0.05
WORTH_A_WARNING = 0.15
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
