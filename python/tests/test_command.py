"""The `clew` command that the package installs, and its servers as the official MCP client sees them."""

import subprocess
import sys
from contextlib import asynccontextmanager
from urllib.parse import parse_qs, urlsplit

import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client

import clewdb

CLEW = [sys.executable, "-m", "clewdb"]
CALLS = {
    "remember": ({"text": "Orla Finch built the Tide Mill.", "id": "mill", "date": "2024-03-05"}, 'id="mill"'),
    "schema": ({}, "entity"),
    "search": ({"query": "tide mill", "since": "2024"}, "Orla Finch"),
    "neighbors": ({"node": "mill"}, "chunk"),
    "read": ({"nodes": ["mill"]}, "Tide Mill"),
    "query": ({"statement": "MATCH (d:document) RETURN d.date"}, "2024-03-05"),
    "explore": ({"question": "Who built the Tide Mill?"}, "mill"),
    "ask": ({"question": "Who built the Tide Mill?"}, "Orla Finch"),
    "forget": ({"ids": ["mill"]}, "Forgot 1 note"),
}


def test_the_command_prints_results_and_gives_its_status(tmp_path):
    def run(*arguments):
        return subprocess.run([*CLEW, tmp_path / "kb", *arguments], capture_output=True, text=True)

    assert run("--format", "csv", "-c", "PUT NODE 'a'; NODES | RETURN id").stdout == "id\na\n"
    assert (run("-c", "NODES 'b'").returncode, run("--no-such-option").returncode) == (1, 2)


def over_stdio(arguments):
    environment = {"PYTHONPATH": clewdb.__path__[0] + "/.."}
    return stdio_client(StdioServerParameters(command=CLEW[0], args=[*CLEW[1:], *arguments, "--mcp"], env=environment))


@asynccontextmanager
async def over_http(arguments):
    with subprocess.Popen([*CLEW, *arguments, "--serve", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = urlsplit(server.stdout.readline().split()[-1])
            headers = {"Authorization": f"Bearer {parse_qs(url.query)['token'][0]}"}
            async with (
                create_mcp_http_client(headers) as http,
                streamable_http_client(f"http://{url.netloc}/mcp", http_client=http) as streams,
            ):
                yield streams
        finally:
            server.terminate()


@pytest.mark.parametrize("transport", [over_stdio, over_http])
async def test_the_official_client_uses_every_tool(transport, tmp_path):
    async with transport([str(tmp_path / "kb"), "--allow-write"]) as streams, ClientSession(*streams[:2]) as session:
        await session.initialize()
        assert {tool.name for tool in (await session.list_tools()).tools} == CALLS.keys()
        for tool, (arguments, expected) in CALLS.items():
            result = (await session.call_tool(tool, arguments)).model_dump(by_alias=True)
            assert not result["isError"] and expected in result["content"][0]["text"], result
