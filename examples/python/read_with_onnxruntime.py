"""Reads images with a model from `millstream export`. It needs onnxruntime, NumPy and Pillow.

python read_with_onnxruntime.py model.onnx line.png...
"""

import itertools
import json
import sys

import numpy as np
import onnxruntime
from PIL import Image

FILTERS = {
    "linear": "BILINEAR",
    "cubic": "BICUBIC",
    "area": "BOX",
    "nearest": "NEAREST",
}


class Recogniser:
    def __init__(self, path: str) -> None:
        self.session = onnxruntime.InferenceSession(path)
        metadata = self.session.get_modelmeta().custom_metadata_map
        self.symbols = ["", *metadata["character"].splitlines(), " "]
        self.settings = json.loads(metadata["preprocessing"])

    def prepare(self, image: Image.Image) -> np.ndarray:
        height, widths = self.settings["height"], self.settings["widths"]
        width = int(image.width * height / image.height + 0.5)
        if width <= widths[-1] or not self.settings["keeps_aspect"]:
            width = min(reversed(widths), key=lambda step: abs(step - width))
        resample = Image.Resampling[FILTERS[self.settings["interpolation"]]]
        grey = np.asarray(
            image.convert("L").resize((width, height), resample), np.float32
        )
        return np.stack([(grey / 255 - 0.5) / 0.5] * 3)

    def read(self, image: Image.Image) -> str:
        """Gives the symbols from left to right, which is not the typed order of Arabic or Hebrew."""
        (probabilities,) = self.session.run(
            None, {"x": self.prepare(image)[np.newaxis]}
        )
        path = probabilities[0].argmax(axis=1)
        return "".join(self.symbols[symbol] for symbol, _ in itertools.groupby(path))


if __name__ == "__main__":
    recogniser = Recogniser(sys.argv[1])
    for name in sys.argv[2:]:
        print(name, recogniser.read(Image.open(name)), sep="\t")
