"""Answers the requests with which an agent connects, before the SDK is loaded.

Codex gives a server one second to list its tools, and importing the SDK takes about that long.
The first line that is anything else, or in any way unusual, ends the opening and is left to the SDK.
"""

import json
from collections.abc import Iterable
from typing import Any, BinaryIO

from codemem.agents.mcp.catalog import INSTRUCTIONS, Catalog

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSION = "2026-07-28"  # It has no handshake: each request names the version.
REPEATED_ID = "codemem-repeated-handshake"
_META = "io.modelcontextprotocol/"
_CAPABILITIES = {"tools": {"listChanged": False}}

Json = dict[str, Any]


class Opening:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._handshake: list[Json] = []

    def answer(self, lines: Iterable[bytes], output: BinaryIO) -> list[bytes]:
        """Returns the lines that the SDK must read before the rest; none if the input has ended.

        The SDK has to see a handshake too. Its reply to that has `REPEATED_ID`, and must not be sent.
        """
        for line in lines:
            message = _message(line)
            if self._handshake and message == {"jsonrpc": "2.0", "method": "notifications/initialized"}:
                self._handshake.append(message)
            elif (result := self._result(message)) is not None:
                output.write(_line({"jsonrpc": "2.0", "id": message["id"], "result": result}))
                output.flush()
            else:
                return [*map(_line, self._handshake), line]
        return []

    def _result(self, request: Json) -> Json | None:
        method, params = request.get("method"), request.get("params", {})
        if type(request.get("id")) not in (int, str) or not isinstance(params, dict):
            return None
        meta = _object(params.get("_meta"))
        if self._handshake:
            is_plain = params.keys() <= {"_meta"} and f"{_META}protocolVersion" not in meta
            return {"tools": self._catalog.listing()} if method == "tools/list" and is_plain else None
        if method == "initialize" and _is_greeting(params):
            self._handshake.append(request | {"id": REPEATED_ID})
            return {
                "protocolVersion": params["protocolVersion"],
                "capabilities": _CAPABILITIES,
                "serverInfo": self._catalog.identity,
                "instructions": INSTRUCTIONS,
            }
        return self._stateless_result(method) if params.keys() == {"_meta"} and _is_envelope(meta) else None

    def _stateless_result(self, method: object) -> Json | None:
        common = {
            "resultType": "complete",
            "cacheScope": "private",
            "ttlMs": 0,
            "_meta": {f"{_META}serverInfo": self._catalog.identity},
        }
        if method == "server/discover":
            offer = {"supportedVersions": [STATELESS_VERSION], "capabilities": _CAPABILITIES}
            return common | offer | {"instructions": INSTRUCTIONS}
        return common | {"tools": self._catalog.listing()} if method == "tools/list" else None


def _is_greeting(params: Json) -> bool:
    client = _object(params.get("clientInfo"))
    return (
        params.get("protocolVersion") in HANDSHAKE_VERSIONS
        and isinstance(params.get("capabilities"), dict)
        and all(isinstance(client.get(key), str) for key in ("name", "version"))
    )


def _is_envelope(meta: Json) -> bool:
    is_known = meta.get(f"{_META}protocolVersion") == STATELESS_VERSION
    return is_known and isinstance(meta.get(f"{_META}clientCapabilities"), dict)


def _message(line: bytes) -> Json:
    """Empty if the line is no JSON-RPC. Empty parameters are left out."""
    try:
        message = _object(json.loads(line))
    except (ValueError, RecursionError):
        return {}
    if message.get("params") == {}:
        del message["params"]
    return message if message.get("jsonrpc") == "2.0" else {}


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _line(message: Json) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"
