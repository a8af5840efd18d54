"""What differs between operating systems: locks, maps, and noticing that a file has changed."""

import sys

if sys.platform == "win32":
    from bm25store.storage.platform.system_windows import (
        Watch,
        is_locked,
        lock,
        map_file,
        read,
        unlock,
        write,
    )
else:
    from bm25store.storage.platform.system_posix import (
        Watch,
        is_locked,
        lock,
        map_file,
        read,
        unlock,
        write,
    )

__all__ = ["Watch", "is_locked", "lock", "map_file", "read", "unlock", "write"]
