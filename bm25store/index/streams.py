"""The streams of a segment, by the number in their keys."""

TERMS = 0  # terms.py
TERM_STARTS = 1
POSTINGS = 2  # postings.py
POSITIONS = 3
LENGTHS = 4  # f32 for each document: its fields' lengths, weighted and summed
FIELD_LENGTHS = 5  # u32 for each field of each document
DOCUMENTS = 6  # documents.py
DOCUMENT_STARTS = 7
DICTIONARY = 8  # for compressing documents
VECTORS = 9  # vectors.py
COUNT = 10

# Blobs, which are replaced whole.
DELETES = 64  # a portable roaring bitmap of ordinals
MERGE_DELETES = 65  # a msgpack list of them: the inputs' deletes when the merge began
LAST_STATE = 66  # on a retired segment that is still being read: no later state has it
