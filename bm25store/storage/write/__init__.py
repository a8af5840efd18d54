"""Changing the file: the writer lock, LMDB's transactions, and replacing it whole."""
