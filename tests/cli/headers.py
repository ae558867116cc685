"""Writes Zeiss and Varian files, whose headers hold the geometry of their views."""

import struct
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from projector import Array, Geometry

Streams = dict[str, bytes]


def floats(values: object) -> bytes:
    return np.asarray(values, "<f4").tobytes()


def integer(value: int) -> bytes:
    return struct.pack("<i", value)


def zeiss_type(images: Array) -> bytes:
    return integer({"uint16": 5, "float32": 10}[images.dtype.name])


def zeiss_streams(
    views: Array, geometry: Geometry, shifts: Array = 0, flat: Array | None = None
) -> Streams:
    """The scanner's angles and shifts have the opposite signs of ours."""
    count = len(views)
    shifts = np.zeros((count, 2)) + shifts
    magnification = 1 if geometry.parallel else geometry.sdd / geometry.sod
    streams = {
        "ImageInfo/ImageWidth": integer(geometry.columns),
        "ImageInfo/ImageHeight": integer(geometry.rows),
        "ImageInfo/NoOfImages": integer(count),
        "ImageInfo/ImagesTaken": integer(count),
        "ImageInfo/DataType": zeiss_type(views),
        "ImageInfo/XrayGeometry": integer(2 if geometry.parallel else 1),
        "ImageInfo/Angles": floats(np.negative(geometry.angles)),
        "ImageInfo/StoRADistance": floats([-geometry.sod] * count),
        "ImageInfo/DtoRADistance": floats([geometry.sdd - geometry.sod] * count),
        "ImageInfo/PixelSize": floats(1000 * geometry.pitch[0] / magnification),
        "Alignment/X-Shifts": floats(-shifts[:, 0]),
        "Alignment/Y-Shifts": floats(-shifts[:, 1]),
    }
    if flat is not None:
        streams["ReferenceData/DataType"] = zeiss_type(flat)
        streams["ReferenceData/Image"] = flat.tobytes()
    for i, view in enumerate(views):
        streams[f"ImageData{i // 100 + 1}/Image{i + 1}"] = view.tobytes()
    return streams


def write_ole(path: Path, streams: Streams) -> Path:
    """With libgsf, which has nothing in common with the library that reads it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as folder:
        for name, data in streams.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(data)
        command = ["gsf", "createole", path, *sorted({name.split("/")[0] for name in streams})]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return path


def write_sparse_ole(path: Path, streams: Streams, gap: int) -> Path:
    """A compound file of version 4, with a hole of `gap` bytes after half of its streams. It has
    no mini stream, so each stream is padded to a sector. Streams are one folder deep."""
    sector, free, end, none = 4096, 0xFFFFFFFF, 0xFFFFFFFE, 0xFFFFFFFF
    pieces, chains, used = [], [], 0

    def store(data: bytes) -> int:
        nonlocal used
        first, used = used, used + -(-len(data) // sector)
        pieces.append((first, data.ljust((used - first) * sector, b"\0")))
        chains.append((first, used))
        return first

    # Name, kind, next sibling, child, first sector, bytes. Siblings form a sorted chain.
    entries, last = [["Root Entry", 5, none, none, end, 0]], {}

    def add(parent: int, name: str, kind: int, first: int = 0, size: int = 0) -> int:
        holder, link = (last[parent], 2) if parent in last else (parent, 3)
        entries[holder][link] = last[parent] = len(entries)
        entries.append([name, kind, none, none, first, size])
        return last[parent]

    folders = {}
    order = sorted(streams, key=lambda name: [(len(p), p.upper()) for p in name.split("/")])
    for i, name in enumerate(order):
        folder, own = name.split("/")
        if folder not in folders:
            folders[folder] = add(0, folder, 1)
        used += gap // sector * (i == len(order) // 2)
        add(folders[folder], own, 2, store(streams[name]), max(len(streams[name]), sector))
    directory = b"".join(
        struct.pack("<64sHBBIII36xIQ", name.encode("utf-16le"), 2 * len(name) + 2, kind, 1, none,
                    *rest)
        for name, kind, *rest in entries
    )  # fmt: skip
    listing = store(directory)
    listed = used - listing

    tables = used // 1000 + 2
    indices = max(-(-(tables - 109) // 1023), 0)
    table = np.full(tables * 1024, free, "<u4")
    for first, stop in chains:
        table[first:stop] = [*range(first + 1, stop), end]
    table[used : used + tables] = 0xFFFFFFFD
    table[used + tables : used + tables + indices] = 0xFFFFFFFC
    places = np.full(109 + 1023 * indices, free, "<u4")
    places[:tables] = np.arange(used, used + tables)
    store(table.tobytes())
    index = used if indices else end
    for i, part in enumerate(places[109:].reshape(-1, 1023)):
        store(part.tobytes() + struct.pack("<I", used + 1 if i + 1 < indices else end))
    with path.open("wb") as file:
        file.write(bytes.fromhex("d0cf11e0a1b11ae1"))
        file.write(struct.pack("<16x5H6x", 0x3E, 4, 0xFFFE, 12, 6))
        file.write(struct.pack("<9I", listed, tables, listing, 0, sector, end, 0, index, indices))
        file.write(places[:109].tobytes())
        for first, data in pieces:
            file.seek((first + 1) * sector)
            file.write(data)
    return path


def write_xim(path: Path, image: Array, packed: bool = True, **properties: object) -> Path:
    def counted(data: bytes, each: int = 1) -> bytes:
        return integer(len(data) // each) + data

    rows, columns = image.shape
    flat = image.astype(np.int64).ravel()
    data = b"VMS.XI\0\0" + struct.pack("<6i", 3, columns, rows, 16, image.itemsize, packed)
    if packed:
        differences = flat[columns + 1 :] - flat[columns:-1] - flat[1:-columns]
        differences += flat[: -columns - 1]
        codes = (np.abs(differences) > 127) + 1 * (np.abs(differences) > 32767)
        table = np.append(codes, [0] * (-len(codes) % 4)).reshape(-1, 4) @ [1, 4, 16, 64]
        parts = differences.astype("<i4").view(np.uint8).reshape(-1, 4)
        pixels = flat[: columns + 1].astype("<i4").tobytes()
        pixels += parts[np.arange(4) < (1 << codes)[:, None]].tobytes()
        data += counted(table.astype(np.uint8).tobytes()) + counted(pixels) + integer(image.nbytes)
    else:
        data += counted(image.tobytes())
    data += counted(integer(7) * 3, 4) + integer(len(properties))
    for name, value in properties.items():
        data += counted(name.encode())
        if isinstance(value, str):
            data += integer(2) + counted(value.encode())
        elif isinstance(value, list):
            data += integer(4) + counted(np.array(value, "<f8").tobytes())
        else:
            data += (
                integer(0) + integer(value) if type(value) is int else struct.pack("<id", 1, value)
            )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path
