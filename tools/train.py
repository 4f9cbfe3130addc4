"""Trains the models of `codemem.distill`, writes their weights and prints their cross-validation.

usage: python tools/train.py BENCH CLONES [--only prompts|causes|rules] [--without PROJECT]...

BENCH holds the suites. CLONES holds the repositories that docs/evaluation.md credits, each named without its
owner and with all its branches. Set OMP_NUM_THREADS=1. It takes about 8 minutes.
"""

import argparse
from pathlib import Path

from training import causes, prompts, rules
from training.corpus import Corpus

_PARTS = {"prompts": prompts.train, "causes": causes.train, "rules": rules.train}


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the models that judge messages and root causes.")
    parser.add_argument("bench", type=Path, help="the folder with the benchmark suites")
    parser.add_argument("clones", type=Path, help="a folder with a clone of each labelled repository")
    parser.add_argument("--only", choices=list(_PARTS))
    parser.add_argument("--without", action="append", default=[], metavar="PROJECT", help="leave it out")
    args = parser.parse_args()
    for name, train in _PARTS.items():
        if args.only in (None, name):
            train(Corpus(args.bench, args.clones), args.without)


if __name__ == "__main__":
    main()
