"""tantivy-py, set up for its best speed.

Title and text are one stemmed field with positions, which is faster than searching two. For
searching, the index is written with the largest heap on one thread, so that it is one segment.
One searcher is reused, hits are not counted, and ids come from a fast field of row numbers and a
list in memory, without fetching documents. A timing runs from the query's text to Python strings
or dicts. On Chinese it includes jieba's cutting, but not the loading of jieba's dictionary.

Its parser drops a query's repeated words. That is less work, and lowers agreement on passages.
"""

from contextlib import nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import tantivy
from tantivy import FieldType, Occur, Query

from tools.benchmark.corpus import Corpus, Doc, body
from tools.benchmark.engines.base import Engine, cut_chinese
from tools.benchmark.race import Entry

LARGEST_HEAP = 4_000_000_000
BUILD_HEAP = 1_000_000_000  # enough that a build of the English corpus never merges
ANALYZER = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    .filter(tantivy.Filter.lowercase())
    .filter(tantivy.Filter.stemmer("english"))
    .build()
)


def _schema(corpus: Corpus, *, numbered: bool) -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("id", stored=True, tokenizer_name="raw", index_option="basic")
    tokenizer = "whitespace" if corpus.chinese else "en_stem"
    builder.add_text_field("body", stored=True, tokenizer_name=tokenizer)
    builder.add_integer_field("bucket", stored=True, indexed=True, fast=True)
    if "source" in corpus.originals[0]:
        builder.add_text_field(
            "source", stored=True, fast=True, tokenizer_name="raw", index_option="basic"
        )
    if numbered:
        builder.add_integer_field("row", fast=True)
    return builder.build()


def _document(doc: Doc, chinese: bool, row: int | None) -> tantivy.Document:
    made = tantivy.Document()
    made.add_text("id", doc["id"])
    made.add_text("body", " ".join(cut_chinese(body(doc))) if chinese else body(doc))
    made.add_integer("bucket", doc["bucket"])
    if "source" in doc:
        made.add_text("source", doc["source"])
    if row is not None:
        made.add_integer("row", row)
    return made


def _write(folder: Path, corpus: Corpus, heap: int, threads: int, *, numbered: bool) -> None:
    index = tantivy.Index(_schema(corpus, numbered=numbered), str(folder))
    writer = index.writer(heap, threads)
    for row, doc in enumerate(corpus):
        writer.add_document(_document(doc, corpus.chinese, row if numbered else None))
    writer.commit()
    writer.wait_merging_threads()


class Tantivy(Engine):
    name = "tantivy-py"
    modes: ClassVar = {
        "search": ("parser", "term queries"),
        "with_documents": ("parser", "term queries"),
        "filtered": ("fast field", "inverted index"),
        "count": ("collector", "aggregation"),
    }

    def __init__(self, folder: Path, corpus: Corpus) -> None:
        super().__init__(folder, corpus)
        self.index = tantivy.Index.open(str(folder))
        self.index.config_reader("manual")
        self.schema = self.index.schema
        self.searcher = self.index.searcher()
        self.ids = list(corpus.ids)
        self.chinese = corpus.chinese

    @classmethod
    def build(cls, folder: Path, corpus: Corpus, threads: int = 2) -> None:
        _write(folder, corpus, BUILD_HEAP, threads, numbered=False)

    @classmethod
    def prepare(cls, folder: Path, corpus: Corpus) -> None:
        _write(folder, corpus, LARGEST_HEAP, 1, numbered=True)

    def entries(self, call: str) -> list[Entry]:
        """Its parser cannot cut Chinese."""
        every = super().entries(call)
        return [entry for entry in every if not (self.chinese and entry.mode == "parser")]

    def settle(self) -> None:
        if writer := vars(self).pop("writer", None):
            writer.wait_merging_threads()
            self._reload()

    def close(self) -> None:
        self.settle()

    def _terms(self, text: str) -> list[str]:
        return cut_chinese(text) if self.chinese else ANALYZER.analyze(text)

    def _term(self, term: str) -> Query:
        return Query.term_query(self.schema, "body", term, "freq")

    def _any(self, text: str, mode: str = "term queries") -> Query:
        if mode == "parser":
            return self.index.parse_query(text, ["body"])
        return _union([self._term(term) for term in self._terms(text)])

    def _with_prefix(self, text: str) -> Query:
        *words, last = text.split()
        completed = Query.fuzzy_term_query(self.schema, "body", last, 0, prefix=True)
        return _union([*map(self._term, self._terms(" ".join(words))), completed])

    def _top(self, query: Query, k: int = 10, **options: Any) -> list[str]:
        hits = self.searcher.search(query, k, count=False, **options).hits
        rows: Any = self.searcher.fast_field_values("row", [address for _, address in hits])
        return [self.ids[row] for row in rows]

    def _documents(self, query: Query) -> list[tantivy.Document]:
        hits = self.searcher.search(query, 10, count=False).hits
        return [self.searcher.doc(address) for _, address in hits]

    def _addresses(self, doc_id: str) -> list[tantivy.DocAddress]:
        query = Query.term_query(self.schema, "id", doc_id, "basic")
        return [address for _, address in self.searcher.search(query, 1, count=False).hits]

    def _snippets(self, query: Query) -> list[Any]:
        generator = tantivy.SnippetGenerator.create(self.searcher, query, self.schema, "body")
        generator.set_max_num_chars(200)
        docs = self._documents(query)
        for doc in docs:
            generator.snippet_from_doc(doc).to_html()
        return [doc.get_first("id") for doc in docs]

    def search(self, text: str, k: int, mode: str = "term queries") -> list[str]:
        return self._top(self._any(text, mode), k)

    def with_documents(self, text: str, mode: str) -> list[str]:
        return [doc.to_dict()["id"][0] for doc in self._documents(self._any(text, mode))]

    def page(self, text: str, offset: int) -> list[str]:
        return self._top(self._any(text), offset=offset)

    def all_words(self, text: str) -> list[str]:
        clauses = [(Occur.Must, self._term(term)) for term in self._terms(text)]
        return self._top(Query.boolean_query(clauses))

    def phrase(self, text: str) -> list[str]:
        terms: list[Any] = self._terms(text)
        if len(terms) == 1:
            return self._top(self._term(terms[0]))
        return self._top(Query.phrase_query(self.schema, "body", terms))

    def syntax(self, text: str) -> list[str]:
        return self._top(self.index.parse_query(text, ["body"]))

    def filtered(self, text: str, low: int, high: int, mode: str) -> list[str]:
        inverted = mode == "inverted index"
        if inverted and low == high:
            allowed = Query.term_query(self.schema, "bucket", low, "basic")
        else:
            allowed = Query.range_query(
                self.schema, "bucket", FieldType.Integer, low, high, use_inverted_index=inverted
            )
        clauses = [(Occur.Must, self._any(text)), (Occur.Must, Query.const_score_query(allowed, 0))]
        return self._top(Query.boolean_query(clauses))

    def count(self, text: str, mode: str) -> int:
        if mode == "aggregation":
            request = {"all": {"value_count": {"field": "bucket"}}}
            return int(self.searcher.aggregate(self._any(text), request)["all"]["value"])
        result: Any = self.searcher.search(
            self._any(text), 1, count=True
        )  # it refuses a limit of 0
        return int(result.count)

    def facets(self, text: str) -> list[tuple[str, int]]:
        request = {"sources": {"terms": {"field": "source", "size": 100}}}
        buckets = self.searcher.aggregate(self._any(text), request)["sources"]["buckets"]
        return [(bucket["key"], bucket["doc_count"]) for bucket in buckets]

    def by_bucket(self, text: str) -> list[str]:
        return self._top(self._any(text), order_by_field="bucket")

    def prefix(self, text: str) -> list[str]:
        """Completions are not ranked by BM25 here: each scores 1."""
        return self._top(self._with_prefix(text))

    def fuzzy(self, text: str) -> list[str]:
        """One edit from 4 letters and two from 8, as ours; each match scores 1."""
        queries = [
            Query.fuzzy_term_query(self.schema, "body", term, min(2, len(term) // 4))
            for term in self._terms(text)
        ]
        return self._top(_union(queries))

    def suggest(self, start: str) -> list[str]:
        """Stems, not words, and no corrections."""
        return [term for term, _ in self.searcher.terms_with_prefix("body", start, limit=5)]

    def snippets(self, text: str) -> list[Any]:
        return self._snippets(self._any(text))

    def keystroke(self, text: str) -> list[Any]:
        return self._snippets(self._with_prefix(text))

    def explain(self, text: str, doc_id: str) -> None:
        # It raises if the document does not match, as when jieba cuts it and the query unalike.
        with suppress(ValueError) if self.chinese else nullcontext():
            self._any(text).explain(self.searcher, self._addresses(doc_id)[0]).to_json()

    def similar(self, doc_id: str) -> list[str]:
        fields = {"body": self.searcher.doc(self._addresses(doc_id)[0])["body"]}
        query = Query.more_like_this_document_fields_query(
            self.schema,
            fields,
            min_doc_frequency=1,
            min_term_frequency=1,
            # It counts deleted documents too, and panics if that gives more than there are.
            max_doc_frequency=self.size(),
        )
        return [found for found in self._top(query, 11) if found != doc_id][:10]

    def get(self, doc_id: str) -> str | None:
        doc = self.searcher.doc(self._addresses(doc_id)[0]).to_dict()
        return None if self.chinese else doc["body"][0].partition("\n")[2]

    def contains(self, doc_id: str) -> bool:
        return bool(self._addresses(doc_id))

    def size(self) -> int:
        """As of the last reload; it does not look for a newer commit."""
        return self.searcher.num_docs

    def iterate(self, limit: int) -> int:
        hits = self.searcher.search(Query.all_query(), limit, count=False).hits
        return sum(1 for _, address in hits if self.searcher.doc(address).to_dict())

    @cached_property
    def writer(self) -> tantivy.IndexWriter:
        """Kept open between commits. Its merges run on other threads, outside the timing."""
        return self.index.writer(num_threads=1)

    def _add(self, doc: Doc) -> None:
        self.writer.add_document(_document(doc, self.chinese, len(self.ids)))
        self.ids.append(doc["id"])

    def _reload(self) -> None:
        self.index.reload()
        self.searcher = self.index.searcher()

    def _publish(self) -> int:
        self.writer.commit()
        self._reload()
        return self.size()

    def commit(self, doc: Doc, word: str) -> list[str]:
        self._add(doc)
        self._publish()
        return self.search(word, 10)

    def replace(self, docs: list[Doc]) -> int:
        for doc in docs:
            self.writer.delete_documents_by_term("id", doc["id"])
            self._add(doc)
        return self._publish()

    def delete(self, doc_id: str) -> int:
        self.writer.delete_documents_by_term("id", doc_id)
        return self._publish()

    def delete_bucket(self, bucket: int) -> int:
        self.writer.delete_documents_by_query(Query.term_query(self.schema, "bucket", bucket))
        return self._publish()


def _union(queries: list[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])
