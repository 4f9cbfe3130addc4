"""Writes a store, an export and a client's exchanges, with the codemem that is first on the path.

For a new released format, run it in that release's checkout: `python make_fixtures.py FOLDER`.
"""

import json
import os
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
from scenario import NOTE, QUERIES, SESSIONS, TOTALS, transcript

from codemem import Client, CodememError, Memory
from codemem.cli import main

USER = "ann"


def run(*arguments):
    main([*map(str, arguments), "--user", USER], standalone_mode=False)


def repository(folder):
    def git(*arguments):
        who = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        subprocess.run(["git", "-C", folder, *who, *arguments], check=True, capture_output=True)

    folder.mkdir()
    git("init", "-b", "main")
    for message, line in [("Add the CSV export", "row"), ("Escape quotes in CSV export", "escaped(row)")]:
        (folder / "export.py").write_text(f"def write(row, out):\n    out.write({line})\n")
        git("add", ".")
        git("commit", "-m", message)
    return folder


def fill(memory, scratch):
    def first(query):
        return memory.search(user_id=USER, query=query)["data"][0]["id"]

    for session, tasks in SESSIONS.items():
        (scratch / f"{session}.jsonl").write_text(transcript(session, tasks))
        run("ingest", scratch / f"{session}.jsonl")
    run("ingest", repository(scratch / "shop"))
    memory.remember(user_id=USER, text=NOTE)
    messages = [{"role": "user", "content": "Deploy on Tuesdays."}]
    memory.add(user_id=USER, session_id="chat", request_id="r1", messages=messages)
    for helpful, query in [(True, TOTALS), (True, TOTALS), (False, "the favicon is blurry")]:
        memory.feedback(user_id=USER, id=first(query), helpful=helpful)
    memory.forget(user_id=USER, id=first("zanzibar_quokka"))
    memory.purge(USER)
    for query in ("narwhal_holdings", "pangolin_zone"):
        memory.forget(user_id=USER, id=first(query))


def write_store(target, scratch):
    with Memory() as memory:
        fill(memory, scratch)
        (target / "export.jsonl").write_text("".join(memory.export(user_id=USER)))
        replies = {q: memory.search(user_id=USER, query=q, explain=True)["data"][0] for q in QUERIES}
    (target / "replies.json").write_text(json.dumps(replies, indent=1) + "\n")
    with tarfile.open(target / "home.tar.gz", "w:gz") as archive:
        for name in ("format.json", "store", "cache/index-1"):
            archive.add(Path(os.environ["CODEMEM_HOME"], name), name)


def write_exchanges(target, scratch):
    exchanges, send = [], httpx.Client.send

    def recorded(self, request, **options):
        reply = send(self, request, **options)
        route, body = request.url.path, json.loads(request.content)
        exchanges.append({"route": route, "body": body, "status": reply.status_code, "reply": reply.json()})
        return reply

    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    env = os.environ | {"CODEMEM_HOME": str(scratch / "served"), "CODEMEM_EMBEDDER": "none"}
    command = [sys.executable, "-m", "codemem", "serve", "--port", str(port)]
    with (scratch / "log").open("w") as log, subprocess.Popen(command, env=env, stderr=log) as server:
        try:
            while "Uvicorn running on" not in (scratch / "log").read_text():
                assert server.poll() is None
                time.sleep(0.1)
            httpx.Client.send, os.environ["CODEMEM_URL"] = recorded, f"http://127.0.0.1:{port}"
            with Client(os.environ["CODEMEM_URL"]) as client:
                use(client, scratch)
        finally:
            server.terminate()
    lines = (json.dumps(each).replace(str(scratch), "") + "\n" for each in exchanges)
    (target / "exchanges.jsonl").write_text("".join(lines))


def use(client, scratch):
    fill(client, scratch)
    [item] = client.history(user_id=USER, path="cart/pricing.py")["data"]
    client.get(user_id=USER, id=item["id"][:6])
    with suppress(CodememError):
        client.get(user_id=USER, id="0" * 16)
    client.status(user_id=USER)
    # The inspector's calls.
    client.backend.users()
    client.backend.latest(USER, 0, 2)
    client.backend.said(USER, item["id"], [0, 1, 2])
    client.backend.atlas(USER, "")
    client.import_lines(list(client.export(user_id=USER)), user_id="bob")
    client.reindex("bob")
    client.forget(user_id="bob", session_id="voted")
    client.forget(user_id="bob", all=True)


if __name__ == "__main__":
    for write in (write_store, write_exchanges):
        with tempfile.TemporaryDirectory() as folder:
            for name in ("CODEMEM_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "HOME"):
                os.environ[name] = f"{folder}/{name.lower()}"
            write(Path(sys.argv[1]), Path(folder))
