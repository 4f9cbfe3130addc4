"""Text to vectors. The rest of codemem uses `Encoder(load_embedder(settings), cache_dir)`."""

from codemem.embedding.base import Embedder
from codemem.embedding.calibration import Scale
from codemem.embedding.encoder import Encoder
from codemem.embedding.onnx import OnnxEmbedder
from codemem.embedding.sentence_transformer import SentenceTransformerEmbedder
from codemem.settings import Settings, parse_embedder

__all__ = ["Embedder", "Encoder", "Scale", "load_embedder"]


def load_embedder(settings: Settings) -> Embedder | None:
    """The embedder that the settings name. Its model is loaded on first use."""
    kind, model = parse_embedder(settings.embedder)
    if kind == "onnx":
        return OnnxEmbedder(model)
    if kind == "sentence-transformers":
        return SentenceTransformerEmbedder(model)
    if kind == "openai":
        from codemem.embedding.endpoint import EndpointEmbedder  # httpx is slow to import.

        return EndpointEmbedder(model, settings)
    return None
