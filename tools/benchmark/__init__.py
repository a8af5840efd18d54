"""Races bm25store against its peers on the same work. docs/performance.md gives the method."""
