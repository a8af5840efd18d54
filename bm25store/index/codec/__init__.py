"""The bytes of a segment: a reader and a writer for each encoding."""
