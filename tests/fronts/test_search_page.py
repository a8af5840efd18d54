import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from web.serving import DOCUMENTS, MARKUP, serving, write_store

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with serving(write_store(tmp_path_factory.mktemp("page") / "notes.bm25")) as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, url):
    """The loaded page. Any script error, policy violation or outside request fails the test."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on(
        "console", lambda message: "Content Security" in message.text and faults.append(message)
    )
    page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
    page.goto(url)
    expect(page.locator("#status")).to_have_text(f"{len(DOCUMENTS)} documents")
    yield page
    page.close()
    assert faults == []


def expect_hits(page, *ids):
    expect(page.locator("#hits li")).to_have_count(len(ids))
    for index, id in enumerate(ids):
        expect(page.locator("#hits li").nth(index)).to_have_attribute("data-id", id)


def test_results_follow_the_typing_and_survive_a_reload(page):
    page.keyboard.type("ott")
    expect_hits(page, "short", "long")
    expect(page.locator("#hits li").first.locator("mark")).to_have_text("otter")
    page.reload()
    expect_hits(page, "short", "long")


def test_markup_in_a_document_stays_text(browser, url):
    # Without the content security policy, so that the page's own care is what is tested.
    page = browser.new_page(bypass_csp=True)
    page.goto(url)
    page.fill("#query", f"+hostile {MARKUP} ")
    expect(page.locator("#hits li")).to_have_count(1)
    for part in (".title", ".place", ".snippet"):
        expect(page.locator(f"#hits {part}")).to_contain_text(MARKUP)
    expect(page.locator("#facets")).to_contain_text(MARKUP)
    page.click(".hit")
    for part in ("h2", ".text", "dl"):
        expect(page.locator(f"#reader {part}")).to_contain_text(MARKUP)
    assert page.locator("body script, img[src=x]").count() == 0
    assert page.evaluate("window.hacked") is None
    page.close()


def test_sliders_rerank_and_bend_the_curves(page):
    page.fill("#query", "otter")
    expect_hits(page, "short", "long")
    page.fill("#b", "0")
    expect_hits(page, "long", "short")
    expect(page.locator("#hits .rose")).to_have_text("▲1")
    points = page.locator("#length .bm25").get_attribute("points").split()
    assert len({point.split(",")[1] for point in points}) == 1, "length no longer matters"

    curve = page.locator("#saturation .bm25").get_attribute("points")
    page.fill("#k1", "0")
    expect(page.locator("#saturation .bm25")).not_to_have_attribute("points", curve)
    expect_hits(page, "short", "long")
    assert len(set(page.locator(".score").all_inner_texts())) == 1, "nor do repeats"

    page.click("#reset")
    expect(page.locator("#b-value")).to_have_text("0.75")
    expect(page.locator("#k1-value")).to_have_text("1.20")


def test_tfidf_is_one_click_away(page):
    page.fill("#query", "otter reeds ")
    expect_hits(page, "long", "short")
    expect(page.locator(".rival").first).to_have_text("TF-IDF rank 2")
    page.get_by_role("radiogroup").get_by_text("TF-IDF").click()
    expect_hits(page, "short", "long")


def test_a_bar_shows_each_terms_share(page, url):
    page.fill("#query", "otter reeds ")
    expect_hits(page, "long", "short")
    [hit] = page.request.get(f"{url}api/search?q=otter+reeds&k=1").json()["hits"]
    segments = page.locator("#hits li").first.locator(".bar span").all()
    widths = {part.get_attribute("title"): part.bounding_box()["width"] for part in segments}
    shares = {term: width / sum(widths.values()) for term, width in widths.items()}
    expected = {term["term"]: term["share"] for term in hit["explanation"]["terms"]}
    assert len(expected) == 2
    assert shares == pytest.approx(expected, abs=0.01)


def test_facets_narrow_the_hits(page):
    page.fill("#query", "otter")
    expect_hits(page, "short", "long")
    page.get_by_role("checkbox", name="story").check()
    expect_hits(page, "long")
    page.get_by_role("checkbox", name="note").check()
    expect_hits(page, "short", "long")


def test_the_keyboard_is_enough(page):
    page.keyboard.type("otter")
    expect_hits(page, "short", "long")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#reader .text")).to_have_text(DOCUMENTS[1]["text"])
    expect(page.locator("#reader .text mark")).to_have_count(3)
    page.keyboard.press("Escape")
    expect(page.locator("#reader")).to_be_hidden()
    page.keyboard.press("/")
    page.keyboard.type("awkward")
    page.keyboard.press("Enter")
    expect(page.locator("#reader dl")).to_contain_text("2024-05-17")


@pytest.mark.parametrize("by_arrow", [True, False])
def test_the_chosen_hit_outlasts_an_answer_that_is_on_its_way(page, by_arrow):
    page.fill("#query", "otte")
    expect_hits(page, "short", "long")
    first, held = page.locator(".hit").first.element_handle(), []
    page.route("**/api/search?*", lambda route: held.append(route))
    page.keyboard.type("r")
    while not held:
        page.wait_for_timeout(10)
    if by_arrow:
        page.keyboard.press("ArrowDown")
    else:
        first.focus()
    held[0].continue_()
    first.wait_for_element_state("hidden")
    page.keyboard.press("Enter")
    expect(page.locator("#reader .text")).to_have_text(DOCUMENTS[1 if by_arrow else 0]["text"])


def test_an_input_method_searches_only_what_it_commits(page):
    asked = []
    page.on("request", lambda sent: asked.append(sent.url))
    method = page.context.new_cdp_session(page)
    for text in ("b", "bei", "bei fen"):
        method.send(
            "Input.imeSetComposition", {"text": text, "selectionStart": 0, "selectionEnd": 0}
        )
    page.keyboard.press("ArrowDown")
    expect(page.locator("#query")).to_be_focused()
    method.send("Input.insertText", {"text": "备份"})
    expect_hits(page, "zh")
    expect(page.locator("#hits .snippet mark")).to_have_text("备份")
    assert all("q=%E5%A4%87%E4%BB%BD&" in url for url in asked if "/api/" in url)


def test_paging(page):
    page.fill("#query", "harbour")
    expect(page.locator("#status")).to_contain_text("25 matches")
    page.click("#next")
    expect(page.locator(".rank").first).to_have_text("11")
    page.click("#next")
    expect_hits(page, *(f"log-{n}" for n in range(21, 26)))
    expect(page.locator("#next")).to_be_hidden()


def test_a_typo_gets_a_suggestion(page):
    page.fill("#query", "ottter")
    page.locator("#suggestions").get_by_role("button", name="otter", exact=True).click()
    expect_hits(page, "short", "long")


def test_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 340, "height": 700})
    page.fill("#query", "hostile otter")
    expect(page.locator("#hits li")).to_have_count(3)
    for panel in ("Filters", "Ranking"):
        page.locator("summary", has_text=panel).click()
    expect(page.locator("#k1")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_an_empty_store_and_a_stopped_server_are_explained(page, tmp_path):
    with serving(write_store(tmp_path / "empty.bm25", [])) as url:
        page.goto(url)
        expect(page.locator("#empty")).to_contain_text("no documents yet")
    page.fill("#query", "otter")
    expect(page.get_by_role("alert")).to_have_text(re.compile("does not answer"))
