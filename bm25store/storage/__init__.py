"""The only importer of lmdb: keys, chunks, checksums, locks and map growth."""
