"""Cutting Chinese into words, with jieba's lexicon."""
