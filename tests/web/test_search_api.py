import http.client
import json
import socket
import subprocess
from urllib.parse import urlencode, urlsplit

import pytest
from web.serving import DOCUMENTS, MARKUP, serve_command, serving, write_store

import bm25store
from bm25store.web.server import listen


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write_store(tmp_path_factory.mktemp("web") / "notes.bm25")


@pytest.fixture(scope="module")
def url(path):
    with serving(path) as url:
        yield url


def request(url, target, method="GET", **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    try:
        connection.request(method, target, headers=headers)
        response = connection.getresponse()
        return response.status, response.headers, response.read().decode()
    finally:
        connection.close()


def ask(url, name, status=200, **parameters):
    got, _, body = request(url, f"{urlsplit(url).path}api/{name}?{urlencode(parameters)}")
    assert got == status, body
    return json.loads(body, parse_constant=pytest.fail)


def ids(answer):
    return [hit["id"] for hit in answer["hits"]]


def marks(runs):
    return [text for text, is_match in runs if is_match]


@pytest.mark.parametrize(
    ("parameters", "scorer"),
    [
        ({}, None),
        ({"k1": 3, "b": 0}, bm25store.BM25(k1=3, b=0)),
        ({"b": 0.2}, bm25store.BM25(b=0.2)),
        ({"scorer": "tfidf"}, bm25store.TfIdf()),
    ],
)
def test_scores_are_the_librarys_and_the_terms_add_up_to_them(url, path, parameters, scorer):
    answer = ask(url, "search", q="otter reeds", **parameters)
    with bm25store.open(path, readonly=True) as store:
        expected = [(hit.id, hit.score) for hit in store.search("otter reeds", scorer=scorer)]
    assert [(hit["id"], hit["score"]) for hit in answer["hits"]] == expected
    assert answer["total"] == 2
    for hit in answer["hits"]:
        terms = hit["explanation"]["terms"]
        assert sum(term["score"] for term in terms) == pytest.approx(hit["score"], rel=1e-4)


def test_a_hit_gives_its_rank_under_the_other_scorers(url):
    answer = ask(url, "search", q="otter", b=0)
    assert ids(answer) == ["long", "short"]
    assert answer["hits"][0]["ranks"] == {"saved": 2, "tfidf": 2}


def test_syntax_and_matching_options(url):
    assert ids(ask(url, "search", q="otter -reeds")) == ["short"]
    assert ids(ask(url, "search", q="otter reeds", match="all")) == ["long"]
    assert ids(ask(url, "search", q="ree")) == []
    assert ids(ask(url, "search", q="ree", prefix="true")) == ["long"]
    assert ids(ask(url, "search", q="ottter", fuzzy="true")) == ["short", "long"]
    assert "otter" in ask(url, "search", q="ottter")["suggestions"]


def test_no_query_pages_through_everything(url):
    pages = [ask(url, "search", k=20, offset=offset) for offset in (0, 20)]
    assert ids(pages[0]) + ids(pages[1]) == [str(doc["id"]) for doc in DOCUMENTS]
    assert pages[0]["total"] == len(DOCUMENTS)


def test_marks_land_on_the_words_after_astral_characters(url):
    [hit] = ask(url, "search", q="备份")["hits"]
    assert marks(hit["title"]) == marks(hit["snippet"]) == ["备份"]
    runs = ask(url, "document", id="zh", q="照片")["fields"]["text"]
    assert runs == [["🙂𠮷 如何备份手机里的", False], ["照片", True]]


def test_a_facet_ignores_its_own_condition_only(url):
    answer = ask(url, "facets", q="otter", where=json.dumps({"kind": "note"}))
    facets = {facet["key"]: dict(facet["values"]) for facet in answer["facets"]}
    assert facets["kind"] == {"note": 1, "story": 1}
    assert facets["tags"] == {"river": 1}
    assert "line" not in facets


def test_values_that_json_lacks_become_text(url):
    [hit] = ask(url, "search", q="awkward")["hits"]
    assert hit["id"] == str(2**60 + 1)
    doc = ask(url, "document", id=hit["id"], q="list")
    assert doc["metadata"] == {"day": "2024-05-17", "raw": "(2 bytes)", "ratio": "inf"}
    assert marks(doc["fields"]["text"]) == ["list"]


def test_a_filter_reads_dates_as_the_command_does(url):
    for day, total in ("2024-05-17", 1), ("2024-05-18", 0):
        where = json.dumps({"day": {"$gte": {"$date": day}}})
        assert ask(url, "search", where=where)["total"] == total
    assert ask(url, "search", where="null")["total"] == len(DOCUMENTS)


def test_a_document_opens_whether_or_not_it_matches(url):
    doc = ask(url, "document", id="log-7", q="otter")
    assert doc["fields"] == {"text": [["Harbour log 7", False]]}
    assert doc["place"] == "a.md:7"
    assert not doc["explanation"]["matched"]
    assert "'nobody'" in ask(url, "document", 404, id="nobody")["error"]
    assert "id=" in ask(url, "document", 400)["error"]


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("k", "101", "0 to 100"),
        ("k", "ten", "whole number"),
        ("offset", "-1", "0 to 10000"),
        ("k1", "nan", "'nan'"),
        ("b", "1.5", "0 to 1"),
        ("scorer", "pagerank", "tfidf"),
        ("prefix", "yes", "true"),
        ("where", "{", "JSON object"),
        ("where", "[" * 5000, "JSON object"),
        ("where", '{"kind": {"$like": 1}}', "$like"),
        ("wehre", "{}", "unknown parameter"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_parameter_is_explained(url, name, value, said):
    assert said in ask(url, "search", 400, q="otter", **{name: value})["error"]


@pytest.mark.parametrize("prefix", ["", "/wrong", "/%E4%B8%AD", "/{token}x", "/x/{token}"])
@pytest.mark.parametrize("target", ["/", "/page.js", "/api/search?q=otter"])
def test_everything_needs_the_token(url, prefix, target):
    token = urlsplit(url).path.strip("/")
    assert request(url, f"/{token}{target}")[0] == 200
    status, _, body = request(url, prefix.format(token=token) + target)
    assert status == 403
    assert token not in body


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("example.invalid", 400), ("127.0.0.1.example.invalid", 400)],
)
def test_a_foreign_host_header_is_refused(url, host, status):
    assert request(url, urlsplit(url).path + "api/store", Host=host)[0] == status


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE"])
def test_only_reading_is_served(url, method):
    assert request(url, urlsplit(url).path + "api/document?id=zh", method)[0] in (404, 405)


def test_only_the_pages_own_files_are_served(url):
    assert request(url, urlsplit(url).path + "../server.py")[0] == 404


def test_documents_cannot_run_as_a_page(url):
    _, headers, body = request(url, urlsplit(url).path + "api/search?q=hostile")
    assert MARKUP in body
    assert headers["Content-Type"] == "application/json"
    assert headers["X-Content-Type-Options"] == "nosniff"
    assert "default-src 'self'" in headers["Content-Security-Policy"]


def test_other_fields_a_saved_scorer_and_later_writes(tmp_path):
    with bm25store.open(tmp_path / "shop.bm25", fields=["name", "about"]) as store:
        store.configure(scorer=bm25store.BM25Plus(k1=2.0, b=0.3))
        with serving(store.path, "--facet", "price") as url:
            assert ask(url, "search")["hits"] == []
            store.add({"id": 1, "name": "Kettle", "about": "Boils water", "price": 9.5})
            [hit] = ask(url, "search", q="water")["hits"]
            assert hit["title"] == [["Kettle", False]]
            assert marks(hit["snippet"]) == ["water"]
            assert hit["score"] == store.search("water")[0].score
            assert ask(url, "facets")["facets"] == [{"key": "price", "values": [[9.5, 1]]}]
            described = ask(url, "store")
            assert (described["documents"], described["k1"], described["b"]) == (1, 2.0, 0.3)


def test_connections_are_local_and_send_without_delay():
    with listen(0) as listener, socket.create_connection(listener.getsockname()):
        assert listener.getsockname()[0] == "127.0.0.1"
        with listener.accept()[0] as accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_each_run_has_its_own_token(url, path):
    with serving(path) as other:
        assert request(other, urlsplit(url).path)[0] == 403


def test_failing_to_start_is_one_line(path, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments in (
            [tmp_path / "missing.bm25"],
            [path, "--facet", "vector"],
            [path, "--port", taken.getsockname()[1]],
        ):
            done = subprocess.run(serve_command(*arguments), capture_output=True, text=True)
            assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert list(tmp_path.iterdir()) == []


def test_a_path_that_is_not_utf_8_is_shown(tmp_path):
    passage = {"id": 1, "text": "coffee", "path": "caf\udce9.txt", "line": 1}
    with serving(write_store(tmp_path / "notes.bm25", [passage]), "--facet", "path") as url:
        assert ask(url, "search", q="coffee")["hits"][0]["place"] == "caf?.txt:1"
        assert ask(url, "facets")["facets"][0]["values"] == [["caf?.txt", 1]]


def test_the_server_follows_its_store(tmp_path):
    path = write_store(tmp_path / "notes.bm25")
    with serving(path) as url:
        assert ids(ask(url, "search", q="otter")) != []
        with bm25store.open(path) as store:
            store.delete("long")
            store.compact()
        assert ids(ask(url, "search", q="otter")) == ["short"]
        path.unlink()
        write_store(path, [{"id": "new", "body": "Another otter."}], fields=["body"])
        assert ids(ask(url, "search", q="otter")) == ["new"]
