"""A model of a disk with a volatile cache, driven by a log from strace.

It promises only what POSIX does: a file's data is safe once the file is synced, and its name
once the folder is. A sector is written whole or not at all.
"""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

SECTOR = 512
CALLS = (
    "openat,close,lseek,write,writev,pwrite64,pwritev,fsync,fdatasync,"
    "/^rename,/^unlink,/^link,memfd_create"
)
STRACE_OPTIONS = ["-e", f"trace={CALLS}", "--successful-only", "-xx", "-s", str(1 << 24), "-v"]
_CALL = re.compile(r"\d+ +(\w+)\((.*)\) += (\d+)")


@dataclass(eq=False)
class File:
    synced: bytearray = field(default_factory=bytearray)
    unsynced: list[tuple[int, bytes]] = field(default_factory=list)

    def write(self, offset: int, data: bytes) -> int:
        """Returns the number of sectors."""
        edges = [offset, *range(offset // SECTOR * SECTOR + SECTOR, offset + len(data), SECTOR)]
        ends = [*edges[1:], offset + len(data)]
        for start, end in zip(edges, ends, strict=True):
            self.unsynced.append((start, data[start - offset : end - offset]))
        return len(edges)

    def with_sectors(self, sectors: list[tuple[int, bytes]]) -> bytearray:
        contents = self.synced[:]
        for offset, data in sectors:
            contents += bytes(max(offset - len(contents), 0))
            contents[offset : offset + len(data)] = data
        return contents

    def sync(self, count: int | None = None) -> None:
        """Make the last `count` sectors safe, or all."""
        first = len(self.unsynced) - count if count else 0
        self.synced = self.with_sectors(self.unsynced[first:])
        del self.unsynced[first:]


@dataclass
class Descriptor:
    file: File | None  # None for the folder
    synchronous: bool
    position: int = 0


@dataclass
class Call:
    name: str
    arguments: str
    strings: list[bytes]
    result: int


def calls_in(log: str) -> list[Call]:
    return [
        Call(
            name,
            re.sub(r'"[^"]*"', "", arguments),
            [bytes.fromhex(text.replace("\\x", "")) for text in arguments.split('"')[1::2]],
            int(result),
        )
        for name, arguments, result in _CALL.findall(log)
    ]


class Disk:
    """One folder. `acknowledged` is the step that the program was last told each file holds."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.acknowledged: dict[str, int] = {}
        self.names: dict[str, list[File | None]] = {}  # what each has named since the last sync
        self._descriptors: dict[int, Descriptor] = {}
        self._in_flight: tuple[File, int] | None = None

    def after_a_cut(self, name: str, random: Random) -> bytearray | None:
        file = random.choice(self.names.get(name, [None]))
        if file is None:
            return None
        kept = random.choice([0, 0.1, 0.5, 0.9, 0.99, 1])
        sectors = [sector for sector in file.unsynced if random.random() < kept]
        random.shuffle(sectors)
        return file.with_sectors(sectors)

    def cached(self, name: str) -> bytearray | None:
        file = self.names[name][-1]
        return file and file.with_sectors(file.unsynced)

    def replay(self, call: Call) -> bool:
        """Whether the call changed what a cut could leave, or what it must leave."""
        if self._in_flight:  # a synchronous write is safe only once it has returned
            self._in_flight[0].sync(self._in_flight[1])
            self._in_flight = None
        if call.arguments[:1].isdigit():
            return self._on_descriptor(call)
        paths = [Path(os.fsdecode(string)) for string in call.strings]
        match paths[0].name.split():
            case ["acknowledged", name, step]:
                self.acknowledged[name] = int(step)
                return True
        if paths[0].parent == Path("/proc/self/fd"):  # an open file is opened again
            file = self._descriptors[int(paths[0].name)].file
            self._descriptors[call.result] = Descriptor(file, "O_DSYNC" in call.arguments)
        if self.folder not in (paths[0], paths[0].parent):
            return False
        return self._on_names(call, paths)

    def _on_names(self, call: Call, paths: list[Path]) -> bool:
        if paths[0] == self.folder:
            self._descriptors[call.result] = Descriptor(None, False)
            return False
        source, target = (self.names.setdefault(paths[at].name, [None]) for at in (0, -1))
        if call.name == "openat":
            created = source[-1] is None
            if created:
                source.append(File())
            self._descriptors[call.result] = Descriptor(source[-1], "O_DSYNC" in call.arguments)
            return created
        if not call.name.startswith("unlink"):
            target.append(source[-1])
        if not call.name.startswith("link"):
            source.append(None)
        return True

    def _on_descriptor(self, call: Call) -> bool:
        arguments = call.arguments.split(",")
        descriptor = self._descriptors.get(int(arguments[0]))
        if descriptor is None:
            return False
        if call.name == "close":
            del self._descriptors[int(arguments[0])]
        elif call.name == "lseek":
            descriptor.position = call.result
        elif descriptor.file is None:
            self.names = {name: files[-1:] for name, files in self.names.items()}
        elif call.name.endswith("sync"):
            descriptor.file.sync()
        else:
            positioned = call.name.startswith("p")
            offset = int(arguments[-1]) if positioned else descriptor.position
            descriptor.position += 0 if positioned else call.result
            sectors = descriptor.file.write(offset, b"".join(call.strings)[: call.result])
            if descriptor.synchronous:
                self._in_flight = (descriptor.file, sectors)
        return call.name not in ("close", "lseek")
