"""Programs for measuring bm25store. They are not installed with it."""
