"""Importing optional libraries."""

from bm25store.errors import MissingExtraError


class needs_extra:
    """Wraps the imports of an extra, so that their absence says what to install."""

    def __init__(self, extra: str) -> None:
        self._extra = extra

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, ModuleNotFoundError):
            raise MissingExtraError(
                f"this needs the package {error.name!r}; "
                f'install it with: pip install "bm25store[{self._extra}]"'
            ) from error
