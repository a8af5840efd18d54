"""One transaction's changes to the index."""
