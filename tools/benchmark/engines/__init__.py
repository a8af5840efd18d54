"""bm25store and its peers behind one set of calls. Each module says what its timings hold."""

import os

# Read when LanceDB is imported. It would otherwise log a warning inside every timed query.
os.environ.setdefault("LANCEDB_LOG", "error")
