"""The command line, the HTTP API, MCP and the framework adapters.

A command's timing is its whole process. A server is started beforehand in another process, and a
timing is one request on an open connection.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from tools.benchmark.bench import Bench
from tools.benchmark.corpus import Corpus, body
from tools.benchmark.engines.ours import Ours
from tools.benchmark.processes import command, command_line
from tools.benchmark.race import Entry, Work, race
from tools.benchmark.rows import OURS, Row
from tools.benchmark.suites.sweep import in_section, sizes
from tools.benchmark.workload import Workload, calls

os.environ.setdefault("HAYSTACK_TELEMETRY_ENABLED", "False")

# Above this many documents, Haystack's own store and the whole-store commands are not waited for.
SMALL = 10_000


def run(bench: Bench) -> Iterator[Row]:
    for corpus in sizes(bench):
        yield from in_section(str(corpus), fronts(bench, corpus))


def fronts(bench: Bench, corpus: Corpus) -> Iterator[Row]:
    ours, load = bench.engine(Ours, corpus), bench.workload(corpus, 1 / 15)
    yield from _reading_commands(ours, load)
    if len(corpus) <= SMALL:
        with bench.scratch() as scratch:
            yield from _writing_commands(corpus, scratch)
    yield from _http(ours, load)
    yield from _mcp(ours, load)
    yield from _adapters(ours, load)


def _alone(label: str, run: Any, work: Work, **options: int) -> Row:
    return race(label, [Entry(OURS, run)], work, **options)


def _reading_commands(ours: Ours, load: Workload) -> Iterator[Row]:
    text, doc_id = load.drawn_with_ids()[0]
    arguments = {"search": (text,), "get": (doc_id,), "explain": (text, doc_id), "stats": ()}
    for name, given in arguments.items():
        yield _alone(f"`bm25store {name}`", partial(command, name, ours.path), [given])


def _writing_commands(corpus: Corpus, scratch: Path) -> Iterator[Row]:
    source, store = scratch / "docs.jsonl", scratch / "store.bm25"
    source.write_text("".join(f"{json.dumps(doc)}\n" for doc in corpus), encoding="utf-8")
    steps: list[tuple[Any, ...]] = [
        ("index", store, source),
        ("export", store),
        ("delete", store, corpus.ids[0]),
        ("check", store),
        ("backup", store, scratch / "backup.bm25"),
        ("compact", store),
        ("rebuild", store),
        ("merge", scratch / "merged.bm25", store),
    ]
    for step in steps:
        yield _alone(f"`bm25store {step[0]}`", command, [step], rounds=1)


def _http(ours: Ours, load: Workload) -> Iterator[Row]:
    serve = command_line("serve", ours.path)
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            url = urlsplit(server.stdout.readline().strip())
            if not url.netloc:
                raise RuntimeError("`bm25store serve` printed no URL; see its error above")
            with closing(HTTPConnection(url.netloc)) as connection:
                queries = calls([{"q": text} for text in load.short()])
                ids = calls([{"id": doc_id} for doc_id in load.ids()])
                for name, work in {"search": queries, "facets": queries, "document": ids}.items():
                    get = partial(_get, connection, f"{url.path}api/{name}")
                    yield _alone(f"HTTP `/api/{name}`", get, work)
        finally:
            server.terminate()


def _get(connection: HTTPConnection, path: str, parameters: dict[str, str]) -> None:
    connection.request("GET", f"{path}?{urlencode(parameters)}")
    response = connection.getresponse()
    answer = json.load(response)
    if response.status != 200:
        raise RuntimeError(f"status {response.status} for {parameters}: {answer}")


def _mcp(ours: Ours, load: Workload) -> Iterator[Row]:
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, StdioServerParameters

    server = StdioServerParameters(
        command=sys.executable, args=command_line("mcp", ours.path)[1:], env=dict(os.environ)
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server)) as client,
    ):

        def call(tool: str, key: str, value: str) -> None:
            result = portal.call(client.call_tool, tool, {key: value})
            if result.is_error:
                raise RuntimeError(f"the tool {tool} failed: {result.content}")

        yield _alone("MCP `search`", partial(call, "search", "query"), calls(load.short()))
        yield _alone("MCP `get`", partial(call, "get", "id"), calls(load.ids()))


def _adapters(ours: Ours, load: Workload) -> Iterator[Row]:
    from bm25store.integrations import haystack, langchain, llamaindex

    queries = calls(load.short())
    chain = langchain.BM25StoreRetriever(store=ours.store, k=10)
    yield _alone("LangChain `invoke`", chain.invoke, queries)
    llama = llamaindex.BM25StoreRetriever(ours.store, similarity_top_k=10)
    yield _alone("LlamaIndex `retrieve`", llama.retrieve, queries)

    with closing(haystack.BM25StoreDocumentStore(ours.path, readonly=True)) as documents:
        retrievers = {OURS: haystack.BM25StoreRetriever(documents)}
        if len(ours.corpus) <= SMALL:
            retrievers["Haystack's in-memory store"] = _in_memory(ours.corpus)
        entries = [Entry(name, partial(_haystack_ids, each)) for name, each in retrievers.items()]
        yield race("Haystack `run`", entries, queries).no_slower()


def _in_memory(corpus: Corpus) -> Any:
    """It does not stem, so its results differ more than other peers'."""
    from haystack import Document
    from haystack.components.retrievers.in_memory import InMemoryBM25Retriever
    from haystack.document_stores.in_memory import InMemoryDocumentStore

    documents = InMemoryDocumentStore(bm25_algorithm="BM25Okapi")
    documents.write_documents([Document(id=doc["id"], content=body(doc)) for doc in corpus])
    return InMemoryBM25Retriever(documents, top_k=10)


def _haystack_ids(retriever: Any, text: str) -> list[str]:
    return [document.id for document in retriever.run(text)["documents"] if document.score]
