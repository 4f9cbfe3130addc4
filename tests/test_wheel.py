import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tests.servers import serving

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
# The hunk header names no symbol, so only the grammar can.
FIX = """\
Fixed the cart total, which skipped the first line.

--- a/cart/pricing.go
+++ b/cart/pricing.go
@@ -1,4 +1,4 @@
 package cart
 func (p Pricer) Total(lines []int) int {
-    return sum(lines[1:])
+    return sum(lines)
 }
"""


def files_in(package):
    paths = (path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(package) for path in paths}


def test_the_wheel_serves_outside_the_checkout_with_its_grammars(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    installed = tmp_path / "installed"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(installed)
    shipped = {path.name for path in installed.glob("codemem/grammars/*.scm")}
    assert shipped == {path.name for path in ROOT.glob("grammars/*.scm")}
    # Templates, pages and the SWE-agent bundle: an ignore rule would drop them from the wheel unseen.
    assert files_in(ROOT / "codemem") <= files_in(installed / "codemem")

    # -S skips the .pth file that points at the checkout, and PYTHONPATH brings back the dependencies.
    command = (sys.executable, "-S", "-m", "codemem")
    path = f"{installed}:{sysconfig.get_path('purelib')}"
    with serving(tmp_path / "home", command=command, PYTHONPATH=path) as server:
        server.post("/add", {"user_id": "u", "messages": [{"role": "assistant", "content": FIX}]})
        reply = server.post("/search", {"user_id": "u", "query": "The cart total skips the first line"})
    assert reply.json()["data"][0]["locations"] == [{"path": "cart/pricing.go", "symbol": "Pricer.Total"}]
