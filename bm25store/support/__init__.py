"""Memory, threads and caching, with no knowledge of search."""
