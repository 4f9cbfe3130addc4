"""Every number that decides the order of results, and when there are none."""

# Fitted by tools/fit_weights.py, which rewrites this block.
FITTED = {
    "meaning": 0.072,
    "place_meaning": 0.082,
    "task": 0.0,
    "anchors": 0.087,
    "edits": 0.193,
    "text": 0.032,
    "title_in_task": 0.069,
    "title_in_anchors": 0.053,
    "title_in_edits": 0.0,
    "title_in_text": 0.301,
    "mentions": 0.152,
    "symbol": 0.095,
    "path": 0.08,
    "file_vote": 0.338,
    "passage": 0.09,
    "distinction": 0.185,
    "under_test": 0.125,
    "defined": 0.085,
    "called": 0.042,
    "exact_string": 0.027,
    "frame": 0.025,
    "advice": 0.178,
}
WITHOUT_MEANING = 1.68
CONFIDENCE = {
    "session": {
        "bias": 3.15,
        "evidence": 2.62,
        "lead": 0.97,
        "usual_mentions": -3.61,
        "few_episodes": -0.41,
        "novelty": -0.95,
        "looked_up": 0.7,
        "failure": -0.62,
        "beside_the_code": -1.09,
        "words_only": -0.15,
    },
    "commit": {
        "bias": 0.84,
        "evidence": 2.11,
        "lead": 0.85,
        "usual_mentions": -0.54,
        "few_episodes": 0.23,
        "novelty": 0.79,
        "looked_up": 1.02,
        "breadth": 0.5,
        "beside_the_code": 0.25,
        "words_only": 0.06,
    },
    "advice": {
        "bias": -1.0,
        "evidence": 0.77,
        "lead": 0.68,
        "usual_mentions": -1.85,
        "few_episodes": 0.4,
        "meaning": 4.07,
        "words_only": 1.82,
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
WORTH_A_REPLY = 0.22  # That one of the likeliest three is right.
WORTH_A_LINE = 0.04
WORTH_A_CARD = 0.15
CONFIDENT = 0.5
WORTH_INTERRUPTING = 0.6  # The hook speaks unasked.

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
