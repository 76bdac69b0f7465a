"""Simulates scanning: pages become slightly crooked, speckled JPEG images with no text layer."""

import io
import random
from collections.abc import Mapping
from pathlib import Path

import pikepdf
import pypdfium2
from PIL import Image, ImageDraw, ImageFilter

DPI = 150


def scan(file: Path, turns: Mapping[int, int], seed: int = 0) -> None:
    """Replace pages of `file` with scans, in place. `turns` maps each page to scan to its rotation in quarter turns."""
    rng = random.Random(seed)
    with pypdfium2.PdfDocument(file.read_bytes()) as source, pikepdf.open(file, allow_overwriting_input=True) as pdf:
        for number, turn in turns.items():
            image = source[number - 1].render(scale=DPI / 72, grayscale=True).to_pil().convert("L")
            image = image.rotate(rng.uniform(-0.8, 0.8), Image.Resampling.BILINEAR, fillcolor=255)
            specks = [(rng.randrange(image.width), rng.randrange(image.height)) for _ in range(300)]
            ImageDraw.Draw(image).point(specks, fill=90)
            image = image.filter(ImageFilter.GaussianBlur(rng.uniform(0.2, 0.6))).rotate(90 * turn, expand=True)
            _replace_with_image(pdf, pdf.pages[number - 1], image)
        pdf.save(file, deterministic_id=True)


def _replace_with_image(pdf: pikepdf.Pdf, page: pikepdf.Page, image: Image.Image) -> None:
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=55)
    picture = pdf.make_stream(
        jpeg.getvalue(),
        Subtype=pikepdf.Name.Image,
        Width=image.width,
        Height=image.height,
        ColorSpace=pikepdf.Name.DeviceGray,
        BitsPerComponent=8,
        Filter=pikepdf.Name.DCTDecode,
    )
    width, height = (round(side * 72 / DPI) for side in image.size)
    page.obj.MediaBox = pikepdf.Array([0, 0, width, height])
    page.obj.Resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(Scan=picture))
    page.obj.Contents = pdf.make_stream(f"{width} 0 0 {height} 0 0 cm /Scan Do".encode())
