"""The ways in which files give a point's colour."""

import re

import numpy as np

COLOURS = ("red", "green", "blue")
GREY = 128
# Such as r, diffuse_red, color.r, colorRed and CloudCompare's Rf.
CHANNEL_NAME = re.compile(r"(?:colou?r|diffuse|rgb|scalar)?[_. :]?(?:([rgb])f?|(r)ed|(g)reen|(b)lue)")
PACKED_NAMES = ("rgb", "rgba")
SPLAT_NAMES = ("f_dc_0", "f_dc_1", "f_dc_2")
SPLAT_FACTOR = 0.2820948  # the constant spherical harmonic


def names_colour(name: str) -> bool:
    return bool(CHANNEL_NAME.fullmatch(name)) or name in (*PACKED_NAMES, *SPLAT_NAMES)


def named_colours(fields: dict[str, np.ndarray]) -> tuple[np.ndarray | None, str | None]:
    """[N, 3] colours in any range that `as_bytes` takes, and the fields that they came from."""
    channels = {
        match[match.lastindex or 0]: name for name in reversed(fields) if (match := CHANNEL_NAME.fullmatch(name))
    }
    if len(channels) == 3:
        names = [channels[channel] for channel in "rgb"]
        return np.stack([fields[name] for name in names], 1), ", ".join(names)
    if name := next((name for name in PACKED_NAMES if name in fields), None):
        values = fields[name]  # PCL stores the bytes in a float.
        packed = values.copy().view(np.uint32) if values.dtype == np.float32 else values.astype(np.int64)
        return np.stack([packed >> shift & 255 for shift in (16, 8, 0)], 1).astype(np.uint8), name
    if fields.keys() >= {*SPLAT_NAMES}:
        return (0.5 + SPLAT_FACTOR * np.stack([fields[name] for name in SPLAT_NAMES], 1)).clip(0, 1), "its splats"
    return None, None


def as_bytes(colours: np.ndarray) -> np.ndarray:
    """From colours that run to 1, 255 or 65,535."""
    if colours.dtype == np.uint8:
        return colours
    fractional = colours.dtype.kind == "f"
    colours = np.nan_to_num(colours) if fractional else colours
    highest = colours.max()
    # Without a type to say so, a few thousand may as well be the top of 10 or 12 bits.
    if highest > (255 if colours.dtype == np.uint16 else 4095) and highest <= 65_535 and colours.min() >= 0:
        return (colours // 256).astype(np.uint8)  # Eight bits are stored times 256 or times 257.
    full = 1 if fractional and highest <= 1.01 else 255
    if colours.min() < -0.01 or highest > 1.01 * full:
        raise ValueError(f"its colours run from {colours.min():g} to {highest:g}, not from 0 to 1, 255 or 65,535")
    return np.rint(colours * (255 / full)).clip(0, 255).astype(np.uint8)


def to_linear(srgb: np.ndarray) -> np.ndarray:
    """Both run from 0 to 1."""
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: np.ndarray) -> np.ndarray:
    linear = linear.clip(0, 1)
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
