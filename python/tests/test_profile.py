"""A profile's advice is code that works, and that removes what it was given for."""

import threading
import time

from PIL import Image
from remote_support import run
from servers import FileServer

import millstream as ms


def profile_of(reader, **options):
    loader = ms.Loader(reader, 4, **options)
    for _ in loader:
        pass
    return loader.profile()


def changes(profile):
    return [piece.change for piece in profile.advice]


def burn(sample, key=None):
    """Holds the GIL for a millisecond of CPU time."""
    end = time.thread_time() + 0.001
    while time.thread_time() < end:
        pass
    return sample


def numbers(count):
    return ms.indexed(count, lambda index: {"index": index})


def test_a_costly_function_is_advised_a_cache_and_not_more_threads():
    reader = numbers(200).map(burn)
    profile = profile_of(reader, threads=1)
    assert changes(profile) == [".cache()"]
    assert "Put `.cache()` after burn" in str(profile)

    cached = eval("reader" + profile.advice[0].change, {"reader": reader})
    profile_of(cached)
    assert [stage.hits for stage in profile_of(cached).stages if stage.hits is not None] == [200]


def test_no_cache_is_advised_inside_a_filter_or_a_flat_map():
    assert changes(profile_of(numbers(200).filter(burn), threads=1)) == []
    assert changes(profile_of(numbers(200).flat_map(lambda one: [burn(one)]), threads=1)) == []


def test_a_cache_is_advised_before_a_filter_with_no_name():
    profile = profile_of(numbers(200).map(burn).filter(lambda _: True), threads=1)
    assert "Put `.cache()` after burn" in str(profile)


def test_a_ready_made_reader_is_advised_no_stage(tmp_path):
    for number in range(8):
        Image.effect_noise((1000, 1000), 50).save(tmp_path / f"{number}.png", compress_level=1)
    chain = ms.glob_files(f"{tmp_path}/*.png").decode_image().resize((64, 64))
    assert ".cache()" in changes(profile_of(chain, threads=1))
    loader = ms.Loader(ms.image_batches(tmp_path, 4, size=64), threads=1)
    assert len(list(loader)) == 2
    assert ".cache()" not in str(loader.profile())


def test_a_function_that_sleeps_is_advised_to_block():
    def fetch(sample, key):
        time.sleep(0.02)
        return sample

    profile = profile_of(numbers(16).map(fetch, random=True), threads=1, timeline=True)
    assert changes(profile)[0] == "blocking=True"
    assert {sample.stage for sample in profile.slowest} == {"fetch"}

    together = threading.Barrier(8, timeout=60)
    options = eval(f"dict({profile.advice[0].change})")
    waiting = numbers(16).map(lambda sample: sample | {"turn": together.wait()}, **options)
    assert profile_of(waiting, threads=1, chunk_size=1).samples == 16


def test_no_secret_of_a_url_is_anywhere_in_a_profile(tmp_path):
    Image.effect_noise((1000, 1000), 50).save(tmp_path / "large.png")
    (tmp_path / "broken.png").write_text("x")
    page, trace = tmp_path / "page.html", tmp_path / "trace.json"
    with FileServer(tmp_path) as server:
        root = server.url.replace("//", "//me:hunter2@")
        urls = [f"{root}/{name}.png?X-Amz-Signature=hunter2" for name in ("large", "broken")]
        flags = ["--on-error", "skip", "--passes", 1, "--html", page, "--trace", trace]
        ended = run("profile", "images", *urls, *flags)
        files = ms.items([{"image": ms.File(urls[0])}])
        profile = profile_of(files.decode_image(), timeline=True)
    assert ended.returncode == 0, ended.stderr
    shown = page.read_text()
    assert "/large.png?...<td>decode_image" in shown and "/broken.png?...: decode_image" in shown
    assert profile.slowest
    assert "hunter2" not in f"{shown}{trace.read_text()}{ended.stdout}{ended.stderr}{profile!r}"
