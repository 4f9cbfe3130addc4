"""Fit the ranking weights and the confidence, and measure both on projects that they were not fitted on.

usage: python tools/fit_weights.py SOURCE... [--held-out SOURCE...] [--keep DIR] [--write] [--ablate]

A source is a suite (`.jsonl.xz`) or a git repository; the invented notes are always added. The shortlist
depends on the weights in force, so after a large change run it twice.
The suites are stream, everyday, sessions, patches, attempts and decisions. The clones are honojs/hono at
28a9c12, encode/httpx at ae1b9f6 and the four of the history replay; curl/curl at 5c61e16 is held out.

Each history is stored once, and asked some 11,000 questions as it stood at the time: the suites' own, fix
messages, failing logs, names and errors, and the invented ones in tools/labels. Half are asked again of small
stores, and a fifth without the embedder. The order is fitted first and then the confidence, which therefore
assumes about the mix of questions in tools/ranking/fitting.py. The figures are from four folds by project.
"""

import argparse
import json
import re
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from ranking.cases import Case, cases_of
from ranking.fitting import FOLDS, MEANINGS, Model, fit, fit_order, folds_of, rescored
from ranking.histories import NOTES, stored_history
from ranking.tables import Judged, calibration, hits_at, replies, table

from codemem.search import weights

ABLATED = {
    "nothing": (),
    "both meanings": MEANINGS,
    **{name: (name,) for name in ("mentions", "passage", "distinction", "under_test")},
    "symbol and path": ("symbol", "path"),
    "defined and called": ("defined", "called"),
}
ABLATED_ON = "everyday issue, sessions issue, patches issue, stream issue, commits fix, attempts failure"


def collected(sources: Sequence[Path], folder: Path) -> list[Case]:
    with ProcessPoolExecutor() as pool:
        histories = list(pool.map(partial(stored_history, folder=folder), [*sources, NOTES]))
        return [case for own in pool.map(partial(cases_of, others=histories), histories) for case in own]


def splits(cases: Sequence[Case]) -> list[tuple[list[Case], list[Case]]]:
    pairs = list(zip(cases, folds_of(cases), strict=True))
    return [
        ([case for case, own in pairs if own != fold], [case for case, own in pairs if own == fold])
        for fold in range(FOLDS)
    ]


def cross_validated(cases: Sequence[Case]) -> Judged:
    models = ((fit(known), held) for known, held in splits(cases))
    return [(case, model.judged(case)) for model, held in models for case in held]


def ablation(cases: Sequence[Case]) -> str:
    kinds, rows = ABLATED_ON.split(", "), []
    for name, without in ABLATED.items():
        fits = ((fit_order(known, without), held) for known, held in splits(cases))
        ranked = [(c, rescored(c, own, 1)) for own, held in fits for c in held if c.kind in kinds]
        rows.append([name, *(hits_at([pair for pair in ranked if pair[0].kind == kind]) for kind in kinds)])
    return table(["Without", *kinds], rows)


def block_of(model: Model) -> str:
    values = {
        "FITTED": model.fitted,
        "WITHOUT_MEANING": model.without_meaning,
        "CONFIDENCE": model.confidence,
    }
    text = "".join(f"{name} = {json.dumps(value, indent=4)}\n" for name, value in values.items())
    return re.sub(r"\n(?= *\})", ",\n", text)


def write(model: Model) -> None:
    path = Path(weights.__file__)
    path.write_text(re.sub(r"(?ms)^FITTED = .*?(?=^# End)", block_of(model), path.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sources", nargs="+", type=Path)
    parser.add_argument("--held-out", nargs="+", type=Path, default=[], help="measured, and never fitted on")
    parser.add_argument("--keep", type=Path, help="a folder for the stores, so that a later run finds them")
    parser.add_argument("--write", action="store_true", help="put the result in codemem/search/weights.py")
    parser.add_argument("--ablate", action="store_true", help="also refit the order without some signals")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        everything = collected([*args.sources, *args.held_out], args.keep or Path(scratch))
    held = {path.name.partition(".")[0] for path in args.held_out}
    cases = [case for case in everything if case.history not in held]
    model = fit(cases)
    judged = [*cross_validated(cases), *((c, model.judged(c)) for c in everything if c.history in held)]
    print(
        replies(judged),
        calibration(judged),
        ablation(cases) if args.ablate else "",
        block_of(model),
        sep="\n",
    )
    if args.write:
        write(model)


if __name__ == "__main__":
    main()
