"""The files that an archive holds."""

from __future__ import annotations

import io
from contextlib import suppress

_MOST_UNPACKED_BYTES = 32 * 1024 * 1024
_MOST_MEMBERS = 2000


def member_names(archive: bytes) -> list[str]:
    """The first regular files. Of an archive that is cut short or damaged, those before that."""
    names: list[str] = []
    # Each decompressor has its own errors, and few projects need any of these modules loaded.
    with suppress(Exception):
        if archive.startswith(b"PK"):
            import zipfile

            entries = zipfile.ZipFile(io.BytesIO(archive)).infolist()
            return [entry.filename for entry in entries[:_MOST_MEMBERS] if not entry.is_dir()]
        import tarfile

        with tarfile.open(fileobj=io.BytesIO(_decompressed(archive)), mode="r:") as members:
            for member in members:
                if member.isfile():
                    names.append(member.name)
                if len(names) == _MOST_MEMBERS:
                    break
    return names


def _decompressed(archive: bytes) -> bytes:
    """Only the start, since a small archive can hold any amount."""
    import bz2
    import lzma
    import zlib

    if archive.startswith(b"\x1f\x8b"):
        return zlib.decompressobj(wbits=31).decompress(archive, _MOST_UNPACKED_BYTES)
    if archive.startswith(b"BZh"):
        return bz2.BZ2Decompressor().decompress(archive, _MOST_UNPACKED_BYTES)
    if archive.startswith(b"\xfd7zXZ"):
        return lzma.LZMADecompressor().decompress(archive, _MOST_UNPACKED_BYTES)
    return archive
