"""The early answers, held against those of the SDK."""

import io
import json

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from codemem.agents.mcp.catalog import Catalog
from codemem.agents.mcp.opening import HANDSHAKE_VERSIONS, REPEATED_ID, STATELESS_VERSION, Opening
from codemem.agents.mcp.scope import Scope
from codemem.agents.mcp.session import sdk_server
from codemem.agents.mcp.tools import Tools

CATALOG = Catalog(Tools(Scope(None, None)))
INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}


def request(method, **params):
    return {"jsonrpc": "2.0", "id": method, "method": method, "params": params}


def greeting(version):
    client = {"name": "test", "version": "1"}
    return request("initialize", protocolVersion=version, capabilities={}, clientInfo=client)


def stateless(method, version=STATELESS_VERSION):
    meta = {"protocolVersion": version, "clientCapabilities": {}}
    return request(method, _meta={f"io.modelcontextprotocol/{key}": value for key, value in meta.items()})


def early(messages):
    """The replies, and what is left to the SDK."""
    output = io.BytesIO()
    left = Opening(CATALOG).answer((json.dumps(each).encode() for each in messages), output)
    return list(map(json.loads, output.getvalue().splitlines())), list(map(json.loads, left))


async def by_the_sdk(messages):
    server, replies = sdk_server(CATALOG), []
    asking, asked = anyio.create_memory_object_stream()
    answering, answers = anyio.create_memory_object_stream()
    async with anyio.create_task_group() as tasks, answers, asking:
        tasks.start_soon(server.run, asked, answering, server.create_initialization_options())
        for message in messages:
            await asking.send(SessionMessage(jsonrpc_message_adapter.validate_python(message)))
            if "id" in message:
                reply = (await answers.receive()).message
                replies.append(reply.model_dump(mode="json", by_alias=True, exclude_unset=True))
    return replies


@pytest.mark.parametrize(
    "messages",
    [
        *([greeting(version), INITIALIZED, request("tools/list")] for version in HANDSHAKE_VERSIONS),
        [stateless("server/discover"), stateless("tools/list")],
    ],
)
def test_an_agent_connects_with_the_answers_that_the_sdk_would_give(messages):
    assert early(messages) == (anyio.run(by_the_sdk, messages), [])


@pytest.mark.parametrize(
    "message",
    [
        greeting("2099-01-01"),
        stateless("server/discover", "2099-01-01"),
        stateless("tools/call"),
        request("initialize", protocolVersion=HANDSHAKE_VERSIONS[0]),
        request("tools/list"),
        greeting(HANDSHAKE_VERSIONS[0]) | {"id": None},
        [greeting(HANDSHAKE_VERSIONS[0])],
    ],
)
def test_anything_unusual_is_left_to_the_sdk(message):
    assert early([message]) == ([], [message])


def test_the_sdk_is_shown_the_handshake_again():
    hello, ping = greeting(HANDSHAKE_VERSIONS[-1]), request("ping")
    assert early([hello, INITIALIZED, ping])[1] == [hello | {"id": REPEATED_ID}, INITIALIZED, ping]


VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(["2.0", "initialize", "tools/list", *HANDSHAKE_VERSIONS]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["_meta", "protocolVersion"]), inner),
    max_leaves=4,
)


@given(st.binary() | st.dictionaries(st.sampled_from(["jsonrpc", "id", "method", "params"]), VALUES))
def test_every_line_is_either_answered_or_passed_on(change):
    line = change if isinstance(change, bytes) else json.dumps(stateless("tools/list") | change).encode()
    output = io.BytesIO()
    left = Opening(CATALOG).answer([line], output)
    assert (left, output.getvalue().count(b"\n")) in (([line], 0), ([], 1))
