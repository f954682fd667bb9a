import os

import numpy as np
import pytest
from object_stores import started_garage, started_minio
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


@pytest.fixture(scope="session", autouse=True)
def only_loopback(tmp_path_factory):
    """No test sees the user's credentials, or reaches a service that it has not started."""
    nothing = str(tmp_path_factory.mktemp("home") / "nothing")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("AWS_", "HF_TOKEN", "HUGGING_FACE_", "MILLSTREAM_REMOTE_")):
                patch.delenv(name)
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "HF_TOKEN_PATH"):
            patch.setenv(name, nothing)
        for name in ("AWS_ENDPOINT_URL", "HF_ENDPOINT"):
            patch.setenv(name, "unset://")
        patch.setenv("no_proxy", "*")
        yield


@pytest.fixture(scope="session")
def running_minio(tmp_path_factory):
    with started_minio(tmp_path_factory.mktemp("minio")) as store:
        yield store


@pytest.fixture(scope="session")
def running_garage(tmp_path_factory):
    with started_garage(tmp_path_factory.mktemp("garage")) as store:
        yield store


def chosen(store, monkeypatch):
    """Makes s3:// refer to the store."""
    for name, value in store.environment.items():
        monkeypatch.setenv(name, value)
    return store


@pytest.fixture
def minio(running_minio, monkeypatch):
    return chosen(running_minio, monkeypatch)


@pytest.fixture
def garage(running_garage, monkeypatch):
    return chosen(running_garage, monkeypatch)


@pytest.fixture(params=["minio", "garage"])
def s3(request):
    return request.getfixturevalue(request.param)
