"""History, compressed. Each part is packed with text that it mostly repeats as zlib's dictionary."""

import zlib

# What moments have in common. It is part of the stored format.
_MOMENT = (
    b'"event":"opened""event":"finished","request":"","nodes":["","before":"","exact":true'
    b'{"number":1,"at":"2030-01-01T00:00:00Z","event":"heard","heard":"","reader":"encoder","reader":"parser",'
    b'"changes":[{"field":"","value":"","why":"parser","quote":""}],"said":[{"text":"","passing":true}],'
    b'"asked":"?","lasting":true}'
)


def pack_moment(moment: str) -> bytes:
    return _packed(moment.encode(), _MOMENT)


def unpack_moment(packed: bytes) -> str:
    """A damaged one is empty, and is reported by whoever reads it as JSON."""
    try:
        return zlib.decompressobj(zdict=_MOMENT).decompress(packed).decode()
    except (zlib.error, TypeError, UnicodeError):
        return ""


def pack_checkpoint(checkpoint: bytes, moment: str = "", previous: bytes = b"") -> bytes:
    """What is also in its moment or the `previous` checkpoint takes next to no room. With none, it stands alone."""
    return _packed(checkpoint, previous and moment.encode() + previous)


def unpack_checkpoint(packed: bytes, moment: str, previous: bytes) -> bytes:
    return zlib.decompressobj(zdict=moment.encode() + previous).decompress(packed)


def _packed(data: bytes, like: bytes) -> bytes:
    window = min(max((len(data) + len(like) + 262).bit_length(), 9), 15)  # A small one is quicker to set up.
    packer = zlib.compressobj(2, zlib.DEFLATED, window, 4, zdict=like)
    return packer.compress(data) + packer.flush()
