"""Uses all that one server offers through the official Python client, and prints what came back as JSON.

Usage: call_every_tool.py MODE CALLS (URL | COMMAND ARGUMENT...)

MODE is the client's: `auto` for the newest revision, `legacy` for the handshake. CALLS is a JSON object of each tool's
arguments. Over HTTP, the token is taken from THROUGHLINE_TOKEN.
"""

import asyncio
import json
import os
import sys
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


def connect(mode: str, target: list[str]) -> Client:
    if not target[0].startswith("http://"):
        return Client(StdioServerParameters(command=target[0], args=target[1:]), mode=mode)
    headers = {"Authorization": f"Bearer {os.environ['THROUGHLINE_TOKEN']}"}
    http = httpx2.AsyncClient(headers=headers, timeout=None, trust_env=False)
    return Client(streamable_http_client(target[0], http_client=http), mode=mode)


async def use(client: Client, calls: dict[str, dict[str, Any]]) -> dict[str, Any]:
    results: dict[str, Any] = {}
    for tool in (await client.list_tools()).tools:
        replies = [await client.call_tool(tool.name, calls[tool.name] | {"format": form}) for form in ("text", "json")]
        results[tool.name] = [reply.model_dump(mode="json", by_alias=True) for reply in replies]
    resources = (await client.list_resources()).resources if client.server_capabilities.resources else []
    prompts = (await client.list_prompts()).prompts if client.server_capabilities.prompts else []
    read = [await client.read_resource(resource.uri) for resource in resources]
    filled = [
        await client.get_prompt(prompt.name, {it.name: "orders" for it in prompt.arguments or [] if it.required})
        for prompt in prompts
    ]
    return {
        "revision": client.protocol_version,
        "results": results,
        "resources": sum(len(resource.contents) for resource in read),
        "prompts": sum(len(prompt.messages) for prompt in filled),
    }


async def main() -> None:
    mode, calls, *target = sys.argv[1:]
    async with connect(mode, target) as client:
        print(json.dumps(await use(client, json.loads(calls))))


if __name__ == "__main__":
    asyncio.run(main())
