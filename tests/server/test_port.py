import socket
import subprocess
import sys

SERVE = """
import sys
from codemem.cli import main
try:
    main(["serve", "--port", sys.argv[1]])
finally:
    print(sorted({"fastapi", "lancedb", "numpy"} & set(sys.modules)))
"""


def test_a_taken_port_is_named_before_anything_is_loaded():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        result = subprocess.run(
            [sys.executable, "-c", SERVE, port], capture_output=True, text=True, timeout=60
        )
    assert (result.returncode, result.stdout) == (1, "[]\n")
    assert f"port {port}" in result.stderr
    assert "Traceback" not in result.stderr
