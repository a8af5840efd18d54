"""Joining segments: which, and a slice at a time."""
