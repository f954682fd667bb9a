import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_samples_run(page, class_tree, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(class_tree, "photos")
    Path("words").mkdir()
    Path("words/labels.txt").write_text("../photos/ant/0.png\tANT\n../photos/bee/0.png\tBEE\n")
    samples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    names = {}
    exec("\n".join(samples), names)  # noqa: S102
    assert names["loader"].state_dict()["epoch"] > 0
