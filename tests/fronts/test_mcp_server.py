import asyncio
import sys
from datetime import date

import pytest
from mcp import Client, StdioServerParameters

LONG = "The otter swam on. " * 2000


@pytest.fixture
def talk(store):
    """Runs a conversation with `bm25store mcp` in its own process, through the SDK's client."""
    store.add(
        [
            {"id": "zh", "text": "如何备份手机里的照片", "day": date(2024, 5, 17), "raw": b"\xff"},
            {"id": 7, "title": "Otters", "text": LONG, "year": 2020, "notes": "n" * 5000},
            {"id": "short", "text": "An otter and a heron", "year": 2024},
        ]
    )
    arguments = ["-m", "bm25store", "mcp", store.path]

    async def connect(conversation):
        async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
            await conversation(client)

    return lambda conversation: asyncio.run(connect(conversation))


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


def test_search_and_get(talk, store):
    async def conversation(client):
        tools = (await client.list_tools()).tools
        assert {t.name: t.annotations.read_only_hint for t in tools} == {
            "search": True,
            "get": True,
        }

        [hit] = (await call(client, "search", query="怎样备份照片"))["hits"]
        assert hit == {
            "id": "zh",
            "score": store.search("怎样备份照片")[0].score,
            "snippet": "如何备份手机里的照片",
            "metadata": {"day": "2024-05-17", "raw": "(1 bytes)"},
        }
        answer = await call(client, "search", query="otter", k=1)
        assert (answer["total"], len(answer["hits"])) == (2, 1)
        assert len(str(answer)) < 1500
        for narrowing in ({"query": "otter -swam"}, {"query": "otter", "where": {"year": 2024}}):
            assert [h["id"] for h in (await call(client, "search", **narrowing))["hits"]] == [
                "short"
            ]

        for day, total in ("2024-05-17", 1), ("2024-05-18", 0):
            where = {"day": {"$gte": {"$date": day}}}
            assert (await call(client, "search", query="照片", where=where))["total"] == total

        first = await call(client, "get", id=7)
        second = await call(client, "get", id="7", offset=first["next_offset"])
        assert (first["text"] + second["text"], second["next_offset"]) == (LONG, None)

        store.add({"id": "later", "text": "A beaver"})
        assert (await call(client, "search", query="beaver"))["total"] == 1

    talk(conversation)


def test_a_mistake_is_explained_and_the_server_carries_on(talk):
    async def conversation(client):
        for tool, arguments, said in [
            ("get", {"id": "nobody"}, "'nobody'"),
            ("search", {"query": "otter", "where": {"year": {"$like": 1}}}, "$like"),
            ("search", {"query": "otter", "k": 5000}, "50"),
        ]:
            result = await client.call_tool(tool, arguments)
            assert result.is_error
            assert said in result.content[0].text
        assert (await call(client, "search", query="heron"))["total"] == 1

    talk(conversation)


def test_an_id_from_a_file_name_that_is_not_utf_8_is_shown(talk, store):
    store.add({"id": "caf\udce9.txt#1", "text": "coffee"})

    async def conversation(client):
        assert (await call(client, "search", query="coffee"))["hits"][0]["id"] == "caf?.txt#1"

    talk(conversation)
