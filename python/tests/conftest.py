import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="session")
def class_tree(tmp_path_factory):
    """Three classes of seven PNG files, whose pixels all differ."""
    folder = tmp_path_factory.mktemp("classes")
    random = np.random.default_rng(0)
    for name in ("ant", "bee", "cat"):
        (folder / name).mkdir()
        for number in range(7):
            pixels = random.integers(0, 256, (24, 32, 3), np.uint8)
            Image.fromarray(pixels).save(folder / name / f"{number}.png")
    (folder / "ant" / "notes.txt").write_text("not an image")
    return folder
