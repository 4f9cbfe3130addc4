"""Finds a model's files: in a folder, in the Hugging Face cache, or by downloading them."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# Stores know the default's vectors by its bare name, so another commit here needs another name.
_PINS = {DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}
_COMMIT = re.compile(r"[0-9a-f]{40}")


def is_folder(model: str) -> bool:
    """Judged by spelling alone, so that a name means the same in every working directory."""
    return model.startswith((".", "~")) or Path(model).is_absolute()


def canonical(model: str) -> str:
    """A folder as an absolute path; a hub name without a commit that it implies."""
    if is_folder(model):
        return str(Path(model).expanduser().resolve())
    repository, _, commit = model.partition("@")
    return repository if _PINS.get(repository) == commit else model


def located(model: str) -> tuple[str, str | None]:
    """The folder or repository, and the commit of `NAME@COMMIT`. None stands for the latest."""
    repository, is_pinned, commit = model.partition("@")
    if is_folder(model) or not is_pinned:
        return model, _PINS.get(model)
    if not _COMMIT.fullmatch(commit):
        raise ValueError(f"{commit!r} is not a commit's full hash, which has 40 digits of 0-9 and a-f")
    return repository, commit


def find_file(model: str, names: Sequence[str], may_download: bool = True) -> Path:
    """The first of `names` that the model has."""
    for name in names:
        path = Path(model, name) if is_folder(model) else _from_hub(model, name, may_download)
        if path and path.is_file():
            return path
    raise FileNotFoundError(f"{model} has no {' or '.join(names)}")


def _from_hub(model: str, name: str, may_download: bool) -> Path | None:
    repository, commit = located(model)
    # Importing huggingface_hub and asking the hub would take longer than loading the model.
    cached = _cache() / f"models--{repository.replace('/', '--')}"
    main = cached / "refs" / "main"
    if revision := commit or (main.is_file() and main.read_text("utf-8").strip()):
        if (path := cached / "snapshots" / revision / name).is_file():
            return path
        if (cached / ".no_exist" / revision / name).exists():
            return None
    if not may_download:
        raise FileNotFoundError(f"{name} of {model} is not downloaded")
    return _download(repository, name, commit)


def _download(repository: str, name: str, commit: str | None) -> Path | None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    try:
        return Path(hf_hub_download(repository, name, revision=commit, cache_dir=_cache()))
    except LocalEntryNotFoundError:
        raise  # The hub was not reached, so the file may well exist.
    except EntryNotFoundError:
        return None


def _cache() -> Path:
    """The folder that huggingface_hub would use."""
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    home = os.environ.get("HF_HOME") or f"{caches}/huggingface"
    return Path(os.environ.get("HF_HUB_CACHE") or f"{home}/hub").expanduser()
