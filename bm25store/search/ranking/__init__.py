"""Scores, and the exact top k."""

Ranking = list[tuple[int, float]]  # numbers with scores, best first
