"""What a person does on Codex's /hooks screen, through the requests that the screen itself makes.

Prints the hooks as Codex lists them. With a word as argument, it first trusts those whose command has it.
"""

import itertools
import json
import subprocess
import sys
from pathlib import Path


def main(words):
    numbers, pipe = itertools.count(), subprocess.PIPE
    with subprocess.Popen(["codex", "app-server"], stdin=pipe, stdout=pipe, text=True) as server:

        def ask(method, **params):
            number = next(numbers)
            print(
                json.dumps({"id": number, "method": method, "params": params}), file=server.stdin, flush=True
            )
            answer = next(row for row in map(json.loads, server.stdout) if row.get("id") == number)
            assert "error" not in answer, answer
            return answer["result"]

        def listed():
            [found] = ask("hooks/list", cwds=[str(Path.cwd())])["data"]
            return found

        ask("initialize", clientInfo={"name": "test", "version": "0"})
        chosen = [hook for hook in listed()["hooks"] if any(word in hook["command"] for word in words)]
        if trust := {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in chosen}:
            edit = {"keyPath": "hooks.state", "value": trust, "mergeStrategy": "upsert"}
            ask("config/batchWrite", edits=[edit], reloadUserConfig=True)
        print(json.dumps(listed()))


if __name__ == "__main__":
    main(sys.argv[1:])
