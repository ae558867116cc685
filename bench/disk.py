"""Reading and writing files with nothing else to do."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BLOCK = memoryview(os.urandom(8 << 20))


def read_files(paths: Sequence[Path]) -> int:
    """Reads them with a thread for each processor, and returns the number of bytes."""
    threads = len(os.sched_getaffinity(0))

    def read_share(first: int) -> int:
        buffer, total = bytearray(1 << 20), 0
        for path in paths[first::threads]:
            with path.open("rb", buffering=0) as file:
                while count := file.readinto(buffer):
                    total += count
        return total

    with ThreadPoolExecutor(threads) as pool:
        return sum(pool.map(read_share, range(threads)))


def stored_bytes(path: Path) -> int:
    """Of a file, or of all the files in a folder."""
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())


def write_file(path: Path, size: int, pieces: int = 1) -> None:
    """Writes that many bytes. Each piece is synced, as a slab is, while the next is written."""
    with path.open("wb", buffering=0) as file, ThreadPoolExecutor(1) as pool:
        syncs = []
        for piece in range(1, pieces + 1):
            while left := size * piece // pieces - file.tell():
                file.write(BLOCK[:left])
            syncs.append(pool.submit(os.fdatasync, file.fileno()))
        for sync in syncs:
            sync.result()
