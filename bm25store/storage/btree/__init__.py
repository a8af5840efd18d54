"""LMDB's pages, read and verified without LMDB."""
