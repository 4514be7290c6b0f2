"""Turns the bytes of users' text into text, wherever a format leaves the encoding open."""

# What editors and spreadsheets write. Among all known encodings, the lone "µ" or "°" in a file of numbers
# would be too little to go by.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "cp1252"),
    *("utf-16", "utf-16-le", "utf-16-be"),
    *("utf-32", "utf-32-le", "utf-32-be"),
)


def decode_text(data: bytes) -> str:
    """The text, without its byte-order mark. Bytes that are not text come out as U+FFFD."""
    import chardet  # on first use, to keep start-up short

    # Run on by 16 bytes: chardet needs that many, and overlooks a last byte that could start a character.
    # It would also take DOS's end-of-file mark for a sign of binary data.
    sample = (data + (data[:16] * 16)[:16]).replace(b"\x1a", b" ")
    found = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=len(sample) + 1)
    return data.decode(found["encoding"] or "utf-8", errors="replace")
