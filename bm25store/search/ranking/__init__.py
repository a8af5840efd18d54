"""Scores, and the exact top k."""
