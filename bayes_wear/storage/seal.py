"""A digest of a whole HDF5 file, appended where every HDF5 reader ignores it.

HDF5's own checksums leave out text, attributes and the indexes of chunks, and pass a chunk that
is all zeros. Damage there can also hang the library, so the digest is checked before it reads.
"""

from hashlib import sha256
from typing import BinaryIO

_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_BLOCK = 2**20


def write_sealed(file: BinaryIO, image: memoryview) -> None:
    file.write(image)
    file.write(sha256(image).digest())


def check_seal(file: BinaryIO) -> None:
    """Raise a ValueError if the file has changed since it was sealed, and otherwise rewind it.

    A file that ends where HDF5 says it does has no seal: HDF5 drops ours when it edits a file.
    """
    start = file.read(48)
    if len(start) < 48 or not start.startswith(_SIGNATURE):
        raise ValueError("it does not begin as a netCDF-4 file does")
    # The superblock holds the file's length, at a place that depends on the superblock's version.
    at = {0: 40, 2: 28, 3: 28}.get(start[8], 0)
    length, size = int.from_bytes(start[at : at + 8], "little"), file.seek(0, 2)
    if size < length:
        raise ValueError(f"it has {size:,} bytes of {length:,}")
    file.seek(0)
    if size > length:
        digest = sha256()
        for done in range(0, length, _BLOCK):
            digest.update(file.read(min(_BLOCK, length - done)))
        if file.read(digest.digest_size + 1) != digest.digest():
            raise ValueError("its checksum does not match")
        file.seek(0)
