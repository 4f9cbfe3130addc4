"""Every number that decides the order of results, and when there are none.

The `WORTH_` bars are prices, not fitted values, and were chosen with the suites in view. Most labels say
"the same files" and undervalue the same symptom in other words, so seven fitted weights have floors.

Tried without gain: word pairs, character 4-grams, BM25 saturation, term counts of the whole transcript,
length priors, recency, separate embeddings of the title and the request, and votes of other matches for the
same file.
"""

# Fitted by tools/fit_weights.py, which rewrites this block.
FITTED = {
    "meaning": 0.08,
    "place_meaning": 0.12,
    "task": 0.1,
    "anchors": 0.044,
    "edits": 0.131,
    "text": 0.13,
    "title_in_task": 0.0,
    "title_in_anchors": 0.076,
    "title_in_edits": 0.0,
    "title_in_text": 0.298,
    "mentions": 0.17,
    "symbol": 0.104,
    "path": 0.11,
    "passage": 0.04,
    "distinction": 0.158,
    "under_test": 0.122,
    "defined": 0.104,
    "called": 0.054,
    "exact_string": 0.1,
    "advice": 0.146,
}
WITHOUT_MEANING = 1.81
CONFIDENCE = {
    "session": {
        "bias": 3.7,
        "evidence": 3.21,
        "lead": 0.92,
        "usual_mentions": -3.67,
        "few_episodes": -0.38,
        "words_only": -0.03,
        "looked_up": 0.26,
        "quoted": 1.05,
        "failure": -0.96,
        "failure_at_it": 0.04,
        "novelty": -0.47,
        "length": -0.08,
        "beside_the_code": -1.82,
    },
    "commit": {
        "bias": 1.01,
        "evidence": 2.29,
        "lead": 0.78,
        "usual_mentions": 0.1,
        "few_episodes": 0.33,
        "words_only": 0.13,
        "looked_up": 0.81,
        "quoted": 0.21,
        "failure": -0.98,
        "failure_at_it": 0.81,
        "breadth": 0.4,
    },
    "advice": {
        "bias": -4.34,
        "evidence": 0.89,
        "lead": 0.46,
        "usual_mentions": -2.25,
        "few_episodes": 0.06,
        "words_only": 2.76,
        "brevity": 2.82,
        "meaning": 4.88,
        "evidence_of_words": 0.54,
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
