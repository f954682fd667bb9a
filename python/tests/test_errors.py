import pickle
import traceback

import pytest
from support import as_lists, values

import millstream as ms


class PickyError(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


def failing_at(index, exception):
    def check(sample):
        if sample["index"] == index:
            raise exception
        return sample

    return ms.range(200).map(check)


def test_an_exception_arrives_in_order_with_its_traceback_and_origin():
    loader = ms.Loader(failing_at(5, PickyError("this", "that")), batch_size=2)
    seen = []
    with pytest.raises(PickyError) as caught:
        for batch in loader:
            seen += batch["index"].tolist()
    assert seen == [0, 1, 2, 3]
    text = "".join(traceback.format_exception(caught.value))
    assert "in check\n    raise exception" in text
    assert text.endswith("this and that\nin the stage 'check', for the sample from range:6\n")
    assert "items=2 " in loader.state_dict()["position"]


def test_a_source_that_breaks_off_is_never_skipped():
    def lines():
        yield {"index": 0}
        raise OSError("gone")

    samples = iter(ms.Loader(ms.source(lines), on_error="skip"))
    assert next(samples) == {"index": 0}
    with pytest.raises(OSError, match="gone\nin the stage 'lines'"):
        next(samples)


def test_a_stray_stop_iteration_does_not_end_the_epoch_quietly():
    with pytest.raises(RuntimeError, match="StopIteration"):
        values(failing_at(1, StopIteration()))


def test_the_engines_errors_have_their_parts(tmp_path):
    (tmp_path / "gt.txt").write_text("absent.png\tword\n")
    with pytest.raises(ms.Error) as caught:
        list(ms.Loader(ms.label_list(tmp_path / "gt.txt").decode_image()))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.line, error.stage) == (str(tmp_path / "gt.txt"), 1, "decode_image")
    assert "absent.png: No such file" in error.cause
    with pytest.raises(ms.Error, match="range:1: map: a sample must be a dict, not NoneType"):
        values(ms.range(1).map(lambda sample: None))


def test_skipped_samples_are_counted_and_shown(tmp_path, caplog):
    reader = failing_at(1, KeyError("k"))
    line = "range:2: check: KeyError: 'k'"
    told = []
    for on_skip in (None, told.append, tmp_path / "skipped.txt"):
        loader = ms.Loader(reader, batch_size=3, on_error="skip", on_skip=on_skip)
        assert as_lists(loader)[:2] == [[0, 2], [3, 4, 5]]
        assert loader.profile().skipped == 1
    assert caplog.messages == [f"skipped {line}"]
    assert [str(error) for error in told] == [line]
    assert (tmp_path / "skipped.txt").read_text() == line + "\n"
    with pytest.raises(ms.Error, match="over the limit of 0%"):
        values(reader, on_error="skip", max_skipped=0)


@pytest.mark.parametrize("exception", [ms.RunFault("down"), MemoryError(), SystemExit(3)])
def test_what_is_no_samples_fault_is_never_skipped(exception):
    with pytest.raises(type(exception)) as caught:
        list(ms.Loader(failing_at(1, exception), batch_size=3, on_error="skip"))
    assert caught.value is exception


def test_on_skip_may_end_the_loop():
    def refuse(error):
        raise PickyError(error.line, error.stage)

    with pytest.raises(PickyError, match="2 and check"):
        values(failing_at(1, KeyError()), on_error="skip", on_skip=refuse)
