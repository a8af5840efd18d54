"""Chinese words, languages, the other analyzers, dictionaries and synonyms."""

from random import Random

import pytest
import Stemmer

from bm25store import SettingsError, parse


def add_texts(store, *texts):
    store.add({"id": id, "text": text} for id, text in enumerate(texts))


def found(store, query, **options):
    return sorted(hit.id for hit in store.search(query, **options))


def test_any_run_of_han_characters_is_found_as_a_phrase(store):
    rng = Random(6)
    texts = {}
    for _ in range(6):
        for id in rng.sample(range(200), 50):
            texts[id] = "".join(rng.choices("上海天气的是人中国𠮷，a", k=rng.randint(1, 40)))
        store.add({"id": id, "text": texts[id]} for id in rng.sample(list(texts), len(texts)))
    for text in rng.choices(list(texts.values()), k=300):
        start = rng.randrange(len(text))
        run = text[start : start + rng.randint(1, 7)].split("，")[0].split("a")[0]
        due = sorted(id for id, text in texts.items() if run and run in text)
        assert found(store, parse(f'"{run}"'), k=200) == due, run
        assert set(due) <= set(found(store, run, k=200, match="all")), run


def test_chinese_terms_have_the_designed_weights(store):
    add_texts(store, "上海天气 猫 的 wifi")
    weights = {term.term: term.weight for term in store.explain("上海天气 猫 的 wifi", 0).terms}
    due = {"上海": 0.5, "天气": 0.5, "海天": 0.25, "猫": 1, "的": 0.1, "wifi": 1.5}
    assert weights == pytest.approx(due | dict.fromkeys("上海天气", 0.7))


def test_match_decides_how_much_of_a_chinese_query_is_needed(store):
    add_texts(store, "上海的天气", "上海出差", "上午开会")
    assert found(store, "上海天气", match="all") == [0]
    assert found(store, "上海天气") == [0, 1]
    assert found(store, "上海天气", match="loose") == [0, 1, 2]


def test_all_takes_a_compound_whole_or_by_all_its_parts(store):
    add_texts(store, "load_user_prefs", "load the user prefs", "user prefs", "youtube", "you")
    assert found(store, "load_user_prefs", match="all") == [0, 1]
    assert found(store, "load_user_prefs") == [0, 1, 2]
    assert found(store, "YouTube") == [3]


def test_a_whole_compound_adds_no_length(store):
    add_texts(store, "os.parseHeader C++ 上海人")
    assert store.stats()["average_length"] == 7


@pytest.mark.parametrize("language", Stemmer.algorithms())
def test_every_snowball_stemmer_can_be_chosen(open_store, language):
    store = open_store(language=language)
    words = ["kitaplar", "running", "книгами", "ανθρώπους", "الكتابات", "किताबें", "தமிழ்கள்"]
    add_texts(store, *words)
    assert [found(store, word) for word in words] == [[id] for id in range(len(words))]


@pytest.mark.parametrize(
    ("language", "text", "query"),
    [
        ("english", "connections", "connected"),
        ("german", "Häuser", "Haus"),
        ("french", "chevaux", "cheval"),
        ("french", "mangées", "manger"),
        ("french", "nationalités", "nationale"),
        ("french", "l'école", "écoles"),
        ("spanish", "información", "informaciones"),
        ("portuguese", "informação", "informações"),
        ("italian", "lavorando", "lavorare"),
        ("swedish", "flickorna", "flicka"),
        ("finnish", "metsässä", "metsä"),
        ("turkish", "kitapları", "kitap"),
        ("russian", "красивыми", "красивый"),
        ("greek", "ανθρώπους", "άνθρωπος"),
    ],
)
def test_a_language_joins_the_forms_of_a_word(open_store, language, text, query):
    stemmed, plain = open_store(language=language), open_store("plain", language="none")
    for store, due in [(stemmed, [0]), (plain, [])]:
        add_texts(store, text)
        assert found(store, query) == due


def test_whitespace_only_splits(open_store):
    store = open_store(analyzer="whitespace")
    add_texts(store, "The kayaks, C++\u3000上海人")
    queries = ["The", "kayaks,", "C++", "上海人", "the", "kayaks", "C", "上海"]
    assert [store.count(query) for query in queries] == [1, 1, 1, 1, 0, 0, 0, 0]


def test_a_function_cuts_both_sides(open_store):
    store = open_store(analyzer=lambda text: (cell.strip().lower() for cell in text.split(",")))
    add_texts(store, "New York, Paris", "York")
    assert found(store, "NEW YORK") == [0]
    assert store.search("paris")[0].highlights() == [(10, 15)]


def test_jieba_indexes_words(open_store):
    store = open_store(analyzer="jieba")
    add_texts(store, "我在圖書館看书 Running", "图书很多", "他的猫")
    assert found(store, "图书馆") == found(store, "run") == found(store, parse('"在图书馆"')) == [0]
    assert found(store, "图书") == found(store, "图书的") == [1]
    store.configure(stop_words=["图书"])
    assert found(store, "图书 猫") == [2]


def test_jiebas_words_change_only_by_rebuilding(open_store):
    store = open_store(analyzer="jieba")
    add_texts(store, "学习机器学习")
    with pytest.raises(SettingsError, match="rebuild"):
        store.configure(words=["机器学习"])
    assert found(store, "机器") == [0]
    store.rebuild(words=["机器学习"])
    assert (found(store, "机器"), found(open_store(), "机器学习")) == ([], [0])


def test_a_dictionary_takes_effect_at_once(store, open_store):
    add_texts(store, "我在读三体", "读书使人进步", "三个物体")
    other = open_store()
    store.configure(words=["读三"])
    assert found(other, "想读三体") == [0, 2]
    store.configure(words=["三體"])
    assert found(other, "想读三体") == [0]


@pytest.mark.parametrize("analyzer", ["standard", "jieba", "whitespace"])
def test_synonyms_score_as_one_term(open_store, analyzer):
    store, merged = open_store(analyzer=analyzer), open_store("merged", analyzer=analyzer)
    texts = ["car auto road", "auto", "car car car wash", "bike", "automobile show"]
    add_texts(store, *texts)
    add_texts(merged, *(text.replace("automobile", "car").replace("auto", "car") for text in texts))
    store.configure(synonyms=[["car", "auto", "automobile"]])
    due = {hit.id: hit.score for hit in merged.search("car road")}
    for query in ("car road", "automobile road"):
        assert {hit.id: hit.score for hit in store.search(query)} == pytest.approx(due)


@pytest.mark.parametrize("analyzer", ["standard", "jieba"])
@pytest.mark.parametrize(
    ("query", "due"),
    [
        ("电脑", [0, 1]),
        ("計算機", [0, 1]),
        ("我想修电脑", [0, 1]),
        ("pc", [0, 1]),
        ("nyc", [3, 4]),
        ("New York", [3, 4]),
        ("york", [3, 5]),
        ("laptops", [6]),
        (parse("电脑 -坏"), [1]),
        (parse('"电脑"'), [1]),
    ],
)
def test_synonyms_of_several_words_and_in_chinese(open_store, analyzer, query, due):
    store = open_store(analyzer=analyzer)
    texts = ["计算机坏了", "新电脑", "计算成本的机会", "new york pizza", "NYC taxi", "york is new"]
    add_texts(store, *texts, "notebooks")
    store.configure(
        synonyms=[["计算机", "电脑", "PC"], ["new york", "NYC"], ["laptop", "notebook"]]
    )
    assert found(store, query) == due
    assert all(hit.highlights() for hit in store.search(query))


def test_a_camel_case_word_outranks_its_loose_parts(store):
    add_texts(store, "java script", "javascript rocks", "Java")
    assert [hit.id for hit in store.search("JavaScript")] == [1, 0]


@pytest.mark.parametrize(
    ("query", "due"),
    [
        ("产品和服务", []),
        ("晚上海边", []),
        ("熊猫", []),
        ("中华人民共和国", []),
        ("大学生", []),
        ("一件和服", [0]),
        ("产品和服务，还有和服", [0]),
        ("我在上海工作", [1]),
        ("我的猫", [2]),
        ("笔记本电脑", [5]),
        ("学习机器学习", [6]),
        ("컴퓨터를", [5]),
    ],
)
def test_a_synonym_keeps_to_the_borders_of_chinese_words(store, query, due):
    groups = [["和服", "kimono"], ["上海", "shanghai"], ["猫", "cat"], ["华人", "diaspora"]]
    groups += [["大学", "college"], ["电脑", "컴퓨터", "pc"], ["机器学习", "ml"]]
    add_texts(store, *(group[-1] for group in groups))
    store.configure(synonyms=groups)
    assert found(store, query) == due


def test_a_word_in_two_groups_stands_for_both(store):
    add_texts(store, "shore", "lender", "bank")
    store.configure(synonyms=[["bank", "shore"], ["banks", "bank", "lender"]])
    assert (found(store, "bank"), found(store, "shore")) == ([0, 1, 2], [0, 2])
