"""The words that a prefix or a typo stands for."""
