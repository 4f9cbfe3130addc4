"""Finds a model's files: in a folder, in the Hugging Face cache, or by downloading them."""

import os
from collections.abc import Sequence
from pathlib import Path


def is_folder(model: str) -> bool:
    """Judged by spelling alone, so that a name means the same in every working directory."""
    return model.startswith((".", "~")) or Path(model).is_absolute()


def canonical(model: str) -> str:
    """A hub name as it is; a folder as an absolute path."""
    return str(Path(model).expanduser().resolve()) if is_folder(model) else model


def find_file(model: str, names: Sequence[str]) -> Path:
    """The first of `names` that the model has."""
    for name in names:
        path = Path(model, name) if is_folder(model) else _from_hub(model, name)
        if path and path.is_file():
            return path
    raise FileNotFoundError(f"{model} has no {' or '.join(names)}")


def _from_hub(repository: str, name: str) -> Path | None:
    # Importing huggingface_hub and asking the hub would take longer than loading the model.
    cached = _cache() / f"models--{repository.replace('/', '--')}"
    main = cached / "refs" / "main"
    if main.is_file():
        revision = main.read_text().strip()
        if (path := cached / "snapshots" / revision / name).is_file():
            return path
        if (cached / ".no_exist" / revision / name).exists():
            return None
    return _download(repository, name)


def _download(repository: str, name: str) -> Path | None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    try:
        return Path(hf_hub_download(repository, name, cache_dir=_cache()))
    except LocalEntryNotFoundError:
        raise  # The hub was not reached, so the file may well exist.
    except EntryNotFoundError:
        return None


def _cache() -> Path:
    """The folder that huggingface_hub would use."""
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    home = os.environ.get("HF_HOME") or f"{caches}/huggingface"
    return Path(os.environ.get("HF_HUB_CACHE") or f"{home}/hub").expanduser()
