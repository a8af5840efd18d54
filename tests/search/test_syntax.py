"""Search-box syntax: Boolean matching is set logic, and phrases are Lucene's."""

from random import Random

import pytest
from fixtures import synthetic
from model import assert_top, has_phrase, items

from bm25store import Phrase, parse


def holding(model, words, slop=0, fields=("title", "text")):
    return {
        document["id"]
        for document in model.select()
        for field in fields
        for text in items(document.get(field))
        if all(map(text.__contains__, words)) and has_phrase(text, words, slop)
    }


def random_clause(rng, model, depth):
    """Some syntax, and the ids that it should match."""
    if not depth or rng.random() < 0.2:
        word, other = rng.choices(synthetic.WORDS[:12], k=2)
        kind = rng.randrange(6)
        if kind == 0:
            return f'"{word} {other}"', holding(model, [word, other])
        if kind == 1:
            field = rng.choice(["title", "text"])
            return f"{field}:{word}", holding(model, [word], fields=[field])
        if kind == 2:
            completions = [whole for whole in synthetic.WORDS if whole.startswith(word[:2])]
            return f"{word[:2]}*", set().union(*(holding(model, [one]) for one in completions))
        return word + rng.choice(["", "", "^2"]), holding(model, [word])
    (a, left), (b, right), (c, third) = (random_clause(rng, model, depth - 1) for _ in range(3))
    everything = {document["id"] for document in model.select()}
    return rng.choice(
        [
            (f"({a} AND {b})", left & right),
            (f"({a} OR {b})", left | right),
            (f"({a} {b})", left | right),
            (f"({a} OR {b} AND {c})", left | (right & third)),
            (f"({a} AND NOT {b})", left - right),
            (f"({a} NOT {b})", left - right),
            (f"({a} {b} -{c})", (left | right) - third),
            (f"(+{a} {b})", left),
            (f"(+{a} +{b} -{c})", (left & right) - third),
            (f"(NOT {a})", everything - left),
            (f"({a} OR (NOT {b}))", left | (everything - right)),
        ]
    )


def test_boolean_queries_are_set_logic(history):
    store, model = history
    rng = Random(2)
    for _ in range(20):
        text, due = random_clause(rng, model, 2)
        query, where = parse(text), rng.choice([None, synthetic.where(rng)])
        due &= {document["id"] for document in model.select(where)}
        hits = store.search(query, 2000, where=where)
        assert {hit.id for hit in hits} == due, text
        assert store.count(query, where=where) == len(due)
        top = store.search(query, 5, where=where)
        assert [(hit.id, hit.score) for hit in top] == [(hit.id, hit.score) for hit in hits[:5]]
        for hit in top:
            assert store.explain(query, hit.id).score == hit.score


@pytest.mark.parametrize("slop", [0, 1, 2, 5, 1000])
def test_phrases_equal_the_model(open_store, slop):
    rng, store = Random(slop), open_store()

    def text(longest):
        return " ".join(rng.choices("xyzw", k=rng.randint(1, longest)))

    documents = [{"id": id, "title": text(3), "text": [text(9), text(3)]} for id in range(300)]
    store.add(documents)
    for _ in range(40):
        words = text(4).split()
        due = {
            doc["id"]
            for doc in documents
            if any(has_phrase(item, words, slop) for item in [doc["title"], *doc["text"]])
        }
        query = f'"{" ".join(words)}"~{slop}'
        assert {hit.id for hit in store.search(parse(query), 300)} == due, query


@pytest.mark.parametrize("phrase", ["bab bak", "bax bab", "bap bub", "vuz bab"])
def test_phrases_across_windows_and_chunks(corpus, phrase):
    store, model = corpus
    due = holding(model, phrase.split())
    scores = {id: score for id, score in model.scores(phrase).items() if id in due}
    assert store.count(parse(f'"{phrase}"')) == len(due)
    assert_top(store.search(parse(f'"{phrase}"'), 20), scores, 20)


def test_matches_are_ranked_by_bm25(corpus):
    store, model = corpus
    both, unwanted = model.scores("bak bub"), holding(model, ["bab"])
    required = holding(model, ["bak"])
    for text, scores in {
        "bak OR bub": both,
        "bak AND bub": model.scores("bak bub", match="all"),
        "bak^3 bub": model.scores("bak bak bak bub"),
        "(bak bub)^2": model.scores("bak bak bub bub"),
        "+bak bub": {id: score for id, score in both.items() if id in required},
        "bak bub -bab": {id: score for id, score in both.items() if id not in unwanted},
    }.items():
        assert_top(store.search(parse(text)), scores, 10)


TEXTS = {
    "a": "the quick brown fox",
    "b": "brown and quick",
    "c": "call parseHeader now in C++ code",
    "d": "他在上海工作，海上有风",
    "e": "see https://example.org/setup or std::vector at 10:30",
    "f": "a well-known dog's dinner",
}


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ('"quick brown"', "a"),
        ("“quick brown”", "a"),
        ('"quick brown"~2', "a"),
        ('"quick brown"~3', "ab"),
        ('"brown quick"~1', "b"),
        ('"brown quick"~2', "ab"),
        ('"the quick"', "a"),
        ('"a quick"', ""),
        ('"quick browns foxes"', "a"),
        ('"call parseHeader now"', "c"),
        ('"call parse header now"', "c"),
        ('"call parseheader now"', "c"),
        ('"in C++ code"', "c"),
        ('"in C# code"', ""),
        ('"well known dog"', "f"),
        ('"a well-known dog\'s dinner"', "f"),
        ('"在上海工"', "d"),
        ('"上海 工作"', "d"),
        ('"在工作"', ""),
        ('"在 工作"~2', "d"),
        ("上海 -工作", ""),
        ("上海 -工人", "d"),
        ("+the quick", "a"),
        ("the AND quick", "a"),
        ("quick -the", "b"),
        ("-quick", "cdef"),
        ("fox and dog", "af"),
        ("text:(fox OR dog)", "af"),
        ('title:"quick brown"', ""),
        ("title:fox dog", "f"),
        ("qui*", "ab"),
        ("quikc~", "ab"),
        ("well-known", "f"),
        ("dog -well-known", ""),
        ("quick - fox", "ab"),
        ("--fox", "a"),
        ("C++", "c"),
        ("std::vector", "e"),
        ("https://example.org/setup", "e"),
        ("10:30", "e"),
        ("unknown:fox", "a"),
        ('"brown fox', "ab"),
        ("(fox dog", "af"),
        ("fox) dog", "af"),
        ("fox AND", "a"),
        ("OR fox", "a"),
        ("fox NOT", "a"),
        ("fox^", "a"),
        ("fox AND ???", "a"),
        ('""', ""),
        ("()", ""),
        ("*", ""),
        ("", ""),
    ],
)
def test_syntax(store, text, due):
    store.add({"id": id, "text": text} for id, text in TEXTS.items())
    assert "".join(sorted(hit.id for hit in store.search(parse(text)))) == due


def test_a_phrase_is_found_however_many_camel_case_words_it_has(store):
    typed = "useState useEffect useMemo useRef useContext useReducer useCallback done"
    store.add([{"id": "hooks", "text": typed}, {"id": "late", "text": "useState useeffect then"}])
    assert [hit.id for hit in store.search(Phrase(typed))] == ["hooks"]
    store.add({"id": "early", "text": "YouTube useeffect usememo useref usecontext usereducer on"})
    lowered = Phrase("youtube useeffect usememo useref usecontext usereducer on")
    assert [hit.id for hit in store.search(lowered)] == ["early"]


@pytest.mark.parametrize(
    "text",
    [
        *("git checkout -b", "python -m venv", "git push --force", "ls -l.", "use -b, or -B"),
        *("ls (-l)", "kill -9", "cc -I=include", "-v", "用 -b，新建分支", "ключ -я", "x -e\u0301"),
    ],
)
def test_an_option_is_text(store, text):
    store.add([{"id": 1, "text": text}, {"id": 2, "text": "other"}])
    for match in ("any", "all"):
        [hit] = store.search(parse(text), match=match)
        assert (hit.id, hit.score) == (1, pytest.approx(store.search(text)[0].score))


@pytest.mark.parametrize(
    "excluded",
    [
        "-猫",
        "-の",
        "-책",
        "-go",
        "-e-mail",
        "-c++",
        "-c#",
        "-r*",
        "-k8s",
        "-T恤",
        "-किताब",
        '-"b"',
        "NOT b",
    ],
)
def test_a_dash_before_more_than_a_letter_excludes(store, excluded):
    store.add([{"id": 1, "text": f"pets {excluded}"}, {"id": 2, "text": "pets"}])
    assert [hit.id for hit in store.search(parse(f"pets {excluded}"))] == [2]


def test_a_field_of_one_letter_can_be_excluded(open_store):
    store = open_store(fields=["t"])
    store.add([{"id": 1, "t": "pets old cat"}, {"id": 2, "t": "pets"}])
    for text in ("pets -t:cat", 'pets -t:"old cat"', "pets -t:(cat)"):
        assert [hit.id for hit in store.search(parse(text))] == [2]
