"""Query nodes and the search-box parser."""
