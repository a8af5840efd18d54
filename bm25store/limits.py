"""The stated limits. Past one, a call is refused with nothing written."""

# These keys of a document are neither metadata nor text.
RESERVED_KEYS = ("id", "vector", "sparse")

DOCUMENT_BYTES = 64 << 20
ID_BYTES = 1024
QUERY_CHARACTERS = 1 << 20
NESTING = 64
FIELDS = 64
VALUES_IN_DOCUMENT = 4_000_000
# Metadata under a longer key, or path of keys, is stored but cannot be filtered on.
KEY_CHARACTERS = 4096
VECTOR_DIMENSION = 16_000
SLOP = 1000
# Longer metadata values are told apart by a hash, and ordered by this much of their start.
ORDERED_BYTES = 1024
# A searchable field is indexed whole, as metadata is, up to this size and number of items. To
# filter, sort or count by longer values their documents are read, of which there may be so many.
SHORT_TEXT_BYTES = 128
SHORT_TEXT_ITEMS = 32
LONG_TEXTS = 100_000
# A field's or a query word's weight, and k1: generous, yet safe in single precision.
LOWEST_WEIGHT = 1e-6
HIGHEST_WEIGHT = 1e6
