"""A real S3 server for tests: SeaweedFS on loopback, which `.ci/run` installs where it can."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest

from tests.servers import free_port

BUCKET = "memories"
_START_SECONDS = 60
IDENTITIES = [
    {"name": "codemem", "credentials": [{"accessKey": "dummy", "secretKey": "dummy"}], "actions": ["Admin"]},
    {"name": "anonymous", "actions": ["Admin"]},  # For the tests' own look into the bucket.
]


@contextmanager
def seaweed(folder):
    """Yields the variables that point codemem at it."""
    weed = shutil.which("weed", path=f"{Path(sys.prefix, 'seaweedfs/bin')}{os.pathsep}{os.environ['PATH']}")
    if not weed:
        pytest.skip("SeaweedFS is not installed: put `weed` on the PATH, or run .ci/run")
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = {name: free_port() for name in names}
    (folder / "s3.json").write_text(json.dumps({"identities": IDENTITIES}))
    options = [
        f"-s3.config={folder}/s3.json",
        *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={folder}", "-s3", "-s3.port.iceberg=0"),
        *(
            "-master.telemetry=false",
            "-master.volumeSizeLimitMB=64",
            "-volume.max=50",
            "-volume.minFreeSpace=0",
        ),
        *("-master.electionTimeout=200ms", "-master.heartbeatInterval=50ms"),
        *(f"-{part}.localSocket={folder}/{part}" for part in ("filer", "s3")),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    url = f"http://127.0.0.1:{ports['s3.port']}"
    env = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen([weed, "server", *options], cwd=folder, env=env, stdout=log, stderr=log)
    try:
        _make_bucket(url, process, folder / "log")
        yield {
            "CODEMEM_STORE": f"s3://{BUCKET}/team",
            "AWS_ENDPOINT": url,
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
    finally:
        process.kill()
        process.wait()
        for name, port in ports.items():
            Path(f"/tmp/seaweedfs-{name.partition('.')[0]}-grpc-{port}.sock").unlink(missing_ok=True)


@contextmanager
def relay(url, meddle):
    """The same server at another address. `meddle(request)` may hold or edit each request."""

    class Relay(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            meddle(self)
            # Unsigned, since an edit would break the signature.
            headers = {
                name: value
                for name, value in self.headers.items()
                if name.lower() not in ("authorization", "expect")
            }
            reply = client.request(self.command, url + self.path, headers=headers, content=body)
            self.send_response(reply.status_code)
            length = reply.headers.get("content-length", 0) if self.command == "HEAD" else len(reply.content)
            for name, value in {**reply.headers, "content-length": str(length)}.items():
                if name not in ("transfer-encoding", "content-encoding"):
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.content)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward

        def log_message(self, *_):
            pass

    with httpx.Client(trust_env=False) as client, ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def download(variables, folder):
    """Copy every object of the store into `folder`."""
    listing = {"list-type": 2, "max-keys": 10_000, "prefix": variables["CODEMEM_STORE"].rpartition("/")[2]}
    with httpx.Client(base_url=f"{variables['AWS_ENDPOINT']}/{BUCKET}", trust_env=False) as client:
        keys = re.findall("<Key>(.*?)</Key>", client.get("", params=listing).text)
        for number, key in enumerate(keys):
            (folder / str(number)).write_bytes(client.get(key).content)
    return folder


def _make_bucket(url, process, log):
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        # The log says when the port is this server's own.
        if "Start Seaweed S3 API Server" in log.read_text():
            with suppress(httpx.HTTPError):
                httpx.put(f"{url}/{BUCKET}", trust_env=False)
                if httpx.put(f"{url}/{BUCKET}/ready", content=b"1" * 4096, trust_env=False).is_success:
                    return
        time.sleep(0.2)
    raise RuntimeError(f"SeaweedFS did not start:\n{log.read_text()[-3000:]}")
