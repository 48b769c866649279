"""Makes and inspects pictures with Pillow, in base64.

make FORMAT WIDTH HEIGHT [ORIENTATION [MODE]]: its quarters are red, green, blue and black.
look: the size and the quarters of the one on standard input, once it is turned upright.
"""

import base64
import io
import json
import sys

from PIL import Image, ImageOps

COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255), "black": (0, 0, 0)}
ORIENTATION, CAMERA = 0x112, 0x110


def make(kind, width, height, orientation="1", mode="RGB"):
    quarters = Image.new("RGB", (2, 2))
    quarters.putdata(list(COLOURS.values()))
    image = quarters.resize((int(width), int(height)), Image.NEAREST).convert(mode)
    if mode == "RGBA":
        image.putalpha(0)
    exif = Image.Exif()
    exif.update({ORIENTATION: int(orientation), CAMERA: "Telltale"})
    # A PDF gets a second page, which is upside down.
    options = {"save_all": True, "append_images": [image.rotate(180)]} if kind == "PDF" else {}
    image.save(out := io.BytesIO(), kind, exif=exif.tobytes(), **options)
    return base64.b64encode(out.getvalue()).decode()


def colour_name(pixel):
    for name, colour in {**COLOURS, "white": (255, 255, 255)}.items():
        if all(abs(a - b) < 40 for a, b in zip(pixel, colour)):
            return name
    return str(pixel)


def look():
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(base64.b64decode(sys.stdin.read()))))
    quarters = image.convert("RGB").resize((2, 2), Image.NEAREST).getdata()
    return json.dumps({"size": image.size, "quarters": " ".join(map(colour_name, quarters))})


print({"make": make, "look": look}[sys.argv[1]](*sys.argv[2:]))
