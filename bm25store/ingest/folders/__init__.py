"""Keeping a store in step with folders of files."""
