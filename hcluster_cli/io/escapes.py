"""Users' text with whatever a terminal would obey spelled out as an escape."""

import re

# Controls, line separators, the marks that reorder text, and what no encoding or XML can hold.
_UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def visible(text: object, kept: str = "") -> str:
    """Return `text` with each control code escaped, line breaks too, except those in `kept`."""

    def escape(found: re.Match[str]) -> str:
        return found[0] if found[0] in kept else ascii(found[0])[1:-1]

    return _UNSAFE.sub(escape, str(text))
