"""Every error that bm25store raises. A message gives the value, the rule and the remedy."""


class StoreError(Exception):
    """The root of all bm25store errors."""


class UsageError(StoreError, ValueError):
    """A call that cannot be right as written."""


class DocumentError(UsageError):
    """A document, or a file of them, that cannot be stored."""


class QueryError(UsageError):
    """A malformed query, filter or search option."""


class SettingsError(UsageError):
    """Settings that are invalid, or that differ from those the store was written with."""


class StoreClosedError(UsageError):
    """A store, snapshot or transaction used after its end."""


class ReadOnlyError(UsageError):
    """A write through a handle that only reads."""


class StoreBusyError(StoreError):
    """Another handle holds the store; trying later may succeed."""


class StorageError(StoreError):
    """The operating system refused: a full disk, a permission, a failing device."""


class StoreNotFoundError(StorageError):
    """No store at the path."""


class CorruptStoreError(StoreError):
    """The file is damaged."""


class FormatError(CorruptStoreError):
    """The file is not a store, or is one of a newer format."""


class MissingExtraError(StoreError, ImportError):
    """A feature whose optional libraries are not installed."""
