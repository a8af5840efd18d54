"""The suites, by name, in the order of the report.

Each is a module with `run(bench)`, which yields rows. It is imported only when it is chosen, so a
suite needs only its own peers installed.
"""

TITLES = {
    "topk": "Top k",
    "queries": "Other kinds of query",
    "threads": "Two threads",
    "build": "Building and size",
    "commit": "One-document commits",
    "startup": "A new process",
    "chinese": "Chinese",
    "vectors": "Vectors and hybrid search",
    "sweep": "Every reading call",
    "upkeep": "Writing and upkeep",
    "fronts": "Command line, HTTP and adapters",
    "growth": "Ten times the corpus, against the corpus",
    "large": "Ten times the corpus: reading",
    "large_upkeep": "Ten times the corpus: writing and upkeep",
}
LARGE = ["growth", "large", "large_upkeep"]
DEFAULT = [name for name in TITLES if name not in LARGE]
