"""Time Adds beside their embeddings alone, in one process on a new store.

usage: python tools/bench_embedding.py SUITE.jsonl.xz
"""

import json
import lzma
import sys
import tempfile
import time
from pathlib import Path

from codemem import Memory
from codemem.distill.distiller import distill
from codemem.embedding.onnx import OnnxEmbedder
from codemem.index.fields import embedded_texts
from codemem.settings import Settings
from codemem.sources.contract import read_messages


def main(suite: str) -> None:
    with lzma.open(suite, "rt") as lines:
        sessions = [row["messages"] for row in map(json.loads, lines) if "messages" in row]
    with tempfile.TemporaryDirectory() as home, Memory(settings=Settings(Path(home))) as memory:
        memory.warm_up()
        start = time.perf_counter()
        for number, messages in enumerate(sessions):
            memory.add(user_id="bench", session_id=str(number), messages=messages)
        adding = time.perf_counter() - start
    texts = {
        text for each in sessions for found in distill(read_messages(each)) for text in embedded_texts(found)
    }
    embedder = OnnxEmbedder()
    embedder.embed(["Load the model."])
    start = time.perf_counter()
    embedder.embed(list(texts))
    embedding = time.perf_counter() - start
    each = 1000 / len(sessions)
    ratio = adding / embedding
    print(f"Add {adding * each:.0f} ms, its embeddings {embedding * each:.0f} ms: {ratio:.1f} times")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
