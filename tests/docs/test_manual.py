"""The manual is held to the product: examples run, links resolve, and nothing is left out."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import bm25store
from bm25store.cli import COMMANDS, command, overview

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
# Pages whose examples name these run with the tests that install them.
NEEDS = {"fronts": ("bm25store.integrations", "distributed")}


def read(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return FENCE.sub("", read(page))


def program(page):
    """The page's examples, each on the lines that it has in the page."""
    text = read(page)
    lines = [""] * len(text.split("\n"))
    for fence in FENCE.finditer(text):
        if fence[2] == "python":
            first = text.count("\n", 0, fence.start(3))
            code = [line.removeprefix(fence[1]) for line in fence[3].split("\n")]
            lines[first : first + len(code)] = code
    return "\n".join(lines)


def pages_with_examples():
    for page in PAGES:
        code = program(page)
        if code.strip():
            needs = [need for need, names in NEEDS.items() if any(name in code for name in names)]
            yield pytest.param(page, id=page.name, marks=[getattr(pytest.mark, n) for n in needs])


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    return [target for target in targets if "://" not in target]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def is_named(word, text):
    return re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text)


@pytest.mark.parametrize("page", list(pages_with_examples()))
def test_examples_run(page, tmp_path, monkeypatch):
    script = tmp_path / "example.py"
    script.write_text(program(page), encoding="utf-8")
    folder = tmp_path / "empty"
    folder.mkdir()
    monkeypatch.setenv("PYTHONPATH", str(Path(bm25store.__file__).parents[1]))
    monkeypatch.setenv("PYTHONUTF8", "1")
    monkeypatch.setenv("HAYSTACK_TELEMETRY_ENABLED", "False")
    run = subprocess.run(
        [sys.executable, script], cwd=folder, capture_output=True, encoding="utf-8"
    )
    assert run.returncode == 0, f"line numbers are those of {page.name}\n{run.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    assert [link for link in links(page) if not resolves(page, link)] == []


def test_the_readme_lists_every_page():
    listed = links(ROOT / "README.md")
    assert [page.name for page in DOCS.glob("*.md") if f"docs/{page.name}" not in listed] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_documented(name):
    assert re.search(rf"`{name}[ `]", read(DOCS / "command-line.md"))
    parser = type(overview())()
    command(name).arguments(parser)
    options = set(re.findall(r"--[a-z][\w-]*", parser.format_usage()))
    manual = "\n".join(map(read, PAGES))
    assert [option for option in sorted(options) if not is_named(option, manual)] == []


def test_the_reference_has_every_public_name():
    reference = read(DOCS / "reference.md")
    assert [name for name in bm25store.__all__ if not is_named(name, reference)] == []


def test_the_changelog_has_this_version():
    assert f"## {bm25store.__version__}" in read(ROOT / "CHANGELOG.md")
