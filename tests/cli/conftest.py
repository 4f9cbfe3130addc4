import pytest

from tests.cli.driving import FIXED, MESSAGE, commit, git
from tests.histories import PRICING


@pytest.fixture
def outside(tmp_path, monkeypatch):
    """Stand in a folder that is in no repository."""
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    monkeypatch.setenv("CODEMEM_EMBEDDER", "none")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def repo(outside, monkeypatch):
    """Stand in a repository of two commits."""
    root = outside / "cart"
    git(outside, "init", "-q", "-b", "main", "cart")
    git(root, "remote", "add", "origin", "git@git.example:shop/cart.git")
    commit(root, "Price a cart", {"cart/pricing.py": PRICING, "cart/checkout.py": "RATE = 1\n"})
    commit(root, MESSAGE, {"cart/pricing.py": FIXED, "cart/checkout.py": "RATE = 2\n"})
    monkeypatch.chdir(root)
    return root
