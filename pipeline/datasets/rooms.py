"""Which scans show one room."""

import re
from collections.abc import Mapping


def room_of(name: str, given: Mapping[str, str] = {}) -> str:
    """scene0000_00 and scene0000_01_vh_clean_2 are two scans of one room, unless their rooms are `given`."""
    if name in given:
        return f"room of {given[name]}"
    match = re.match(r"(scene\d{4})_\d\d(?!\d)", name, re.IGNORECASE)
    return match[1].lower() if match else name
