"""`python docs/write_picture.py` draws the README's picture: a generated room, and what `rooms` finds in it."""

import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from superseg.pipeline.api import Model
from superseg.pipeline.datasets.generated.varied.files import write_varied_room
from superseg.pipeline.inference.palette import instance_colours
from superseg.pipeline.report.drawing import Camera

SEED, WIDTH = 3, 760  # The room is the one that `superseg generate --varied --seed SEED` writes.


def picture(seed: int) -> Image.Image:
    with tempfile.TemporaryDirectory() as scratch:
        write_varied_room(path := Path(scratch, "room_00.ply"), seed)
        found = Model().segment(path)
    camera = Camera(found.scan.xyz, WIDTH)
    scan, objects = camera.image(found.scan.rgb), camera.image(instance_colours(found.instance - 1))
    style = {"font": ImageFont.load_default(22), "anchor": "mm", "stroke_width": 3, "stroke_fill": "white"}
    for x, y, text in camera.labels(found.instance - 1, [row["class"] for row in found.instances]):
        ImageDraw.Draw(objects).text((x * objects.width, y * objects.height), text, "black", **style)
    both = Image.new("RGB", (2 * WIDTH, scan.height))
    both.paste(scan)
    both.paste(objects, (WIDTH, 0))
    return both


if __name__ == "__main__":
    picture(SEED).save(Path(__file__).with_name("room.jpg"), quality=88)
