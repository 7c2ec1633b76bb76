"""Blurs and rotates a picture through textures, checks it against SciPy, and saves it."""

import argparse
import cmath
import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage

import cudawrap as cw

PIXEL = np.dtype([("rgba", np.float32, (4,))])  # a texture reads it as a float4
KERNELS = cw.compile(Path(__file__).with_suffix(".cu"))


def filtered(
    kernel: str, source: cw.Texture, shape: tuple[int, ...], **settings: object
) -> cw.Array:
    """The result has padded rows, so that the next filter can make a texture of it."""
    height, width = shape
    out = cw.empty(shape, PIXEL, pitched=True)
    KERNELS[kernel].forall((width, height))(source, out, **settings)
    return out


def blur(picture: cw.Array, sigma: float) -> cw.Array:
    radius = int(4 * sigma + 0.5)
    bell = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    weights = cw.to_device(bell / bell.sum(), np.float32)
    for step in (1, 0), (0, 1):
        source = cw.Texture(picture, address="clamp")
        picture = filtered("blur", source, picture.shape, weights=weights, step=step)
    return picture


def rotate(picture: cw.Array, degrees: float) -> cw.Array:
    source = cw.Texture(picture, filter="linear", address="border")
    turn = cmath.rect(1, math.radians(degrees))
    return filtered("rotate", source, picture.shape, turn=turn)


def test_card() -> Image.Image:
    card = Image.new("RGB", (501, 333), "ivory")
    draw = ImageDraw.Draw(card)
    for i, colour in enumerate(["crimson", "orange", "gold", "seagreen", "royalblue", "purple"]):
        draw.rectangle((84 * i, 0, 84 * i + 83, 110), fill=colour)
        draw.circle((42 + 84 * i, 280), 10 + 5 * i, fill=colour)
    draw.text((250, 170), "cudawrap", fill="black", anchor="mm", font_size=80)
    return card


def to_floats(image: Image.Image) -> NDArray[np.float32]:
    """With the colours multiplied by alpha, so that transparent pixels don't bleed."""
    if image.mode.startswith("I;16"):  # convert() would clip these greys to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.asarray(image.convert("RGBA").convert("RGBa"), np.float32) / np.float32(255)


def to_image(pixels: NDArray[np.float32]) -> Image.Image:
    data = np.rint(255 * pixels.clip(0, 1)).astype(np.uint8).tobytes()
    return Image.frombytes("RGBa", (pixels.shape[1], pixels.shape[0]), data).convert("RGBA")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?", type=Path, help="by default a test card")
    parser.add_argument("--output", type=Path, default="filtered.png")
    parser.add_argument("--sigma", type=float, default=2.5, help="of the blur, in pixels")
    parser.add_argument("--degrees", type=float, default=20)
    options = parser.parse_args()
    if not options.sigma > 0:
        parser.error("--sigma must be positive")
    image = ImageOps.exif_transpose(Image.open(options.picture)) if options.picture else test_card()
    pixels = to_floats(image)

    picture = cw.to_device(pixels.view(PIXEL)[..., 0], pitched=True)
    blurred = blur(picture, options.sigma)
    result = rotate(blurred, options.degrees).get()["rgba"]
    to_image(np.hstack([pixels, result])).save(options.output)

    expected = ndimage.gaussian_filter(pixels, options.sigma, mode="nearest", axes=(0, 1))
    np.testing.assert_allclose(blurred.get()["rgba"], expected, atol=1e-5)
    expected = ndimage.rotate(
        expected, options.degrees, reshape=False, order=1, mode="grid-constant"
    )
    # The hardware interpolates with 8-bit weights on each axis.
    np.testing.assert_allclose(result, expected, atol=2 / 256)
    print(f"The result agrees with SciPy, and is beside the original in {options.output}")


if __name__ == "__main__":
    main()
