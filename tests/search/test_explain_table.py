"""An explanation as a table for a terminal."""


def test_columns_line_up_and_controls_are_spelled_out(open_store):
    store = open_store(analyzer="whitespace")
    shown = {"长城": "长城   ", "cafe\u0301": "cafe\u0301   ", "\x1b[2J": "\\x1b[2J"}
    store.add({"id": 1, "text": " ".join(shown)})
    rows = str(store.explain(" ".join(shown), 1)).splitlines()[3:]
    assert [row.partition("    1.00")[0] for row in rows] == list(shown.values())
