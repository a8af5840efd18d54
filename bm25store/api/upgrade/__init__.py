"""Outdated stores: those of format 1, and those that other versions analysed."""
