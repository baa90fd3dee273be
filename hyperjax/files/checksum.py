"""A checksum after the end of an HDF5 file, where other readers do not look.

HDF5 reads damaged numbers without a word, and can hang on a damaged index.
"""

import zlib

_SIZE = 4
_END_ADDRESS_AT = {b"\0": 40, b"\1": 44}
"""By the superblock's version. Later ones have it at byte 28."""


def with_checksum(content: bytes) -> bytes:
    return content + _checksum(content)


def fails_its_checksum(content: bytes) -> bool:
    """A file that has none passes, as after another program has changed it."""
    at = _END_ADDRESS_AT.get(content[8:9], 28)
    end = int.from_bytes(content[at : at + 8], "little")
    return len(content) == end + _SIZE and _checksum(memoryview(content)[:end]) != content[end:]


def _checksum(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(_SIZE)
