"""Hits, with their highlights and snippets."""
