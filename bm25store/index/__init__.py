"""Segments: their structures, and building, merging and checking them."""
