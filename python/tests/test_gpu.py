"""The real CUDA module, on tests/stand_in or, through torch, on a GPU."""

import os

import pytest
import torch
from support import as_lists, output_of, start_python

import millstream as ms

# A consumer that only queues a copy of each batch on its stream, lets go, and looks at the end.
# One that waits for each copy at once shows whether its stream waits for the batch.
CONSUMER = """
    import ctypes, sys
    import numpy as np
    import millstream as ms

    cuda = ctypes.CDLL("libcuda.so.1")
    address_in = ctypes.pythonapi.PyCapsule_GetPointer
    address_in.restype = ctypes.POINTER(ctypes.c_void_p)
    cuda.cuCtxPushCurrent_v2(None)
    stream, copied = ctypes.c_void_p(), ctypes.c_void_p()
    if sys.argv[1].startswith("own stream"):
        cuda.cuStreamCreate(ctypes.byref(stream), 1)
    cuda.cuEventCreate(ctypes.byref(copied), 0)
    options = {"pin_memory": True} if sys.argv[1] == "pinned" else {"device": "cuda:1"}

    copies = np.zeros((100, 4), np.int64)
    for row, batch in zip(copies, ms.Loader(ms.range(400), 4, arrays="dlpack", **options)):
        place = batch["index"].__dlpack_device__()
        capsule = batch["index"].__dlpack__(stream=stream.value)
        data = address_in(ctypes.py_object(capsule), b"dltensor")[0]
        arguments = map(ctypes.c_void_p, (row.ctypes.data, data, row.nbytes))
        assert cuda.cuMemcpyAsync(*arguments, stream) == 0
        if sys.argv[1].endswith("at once"):
            cuda.cuEventRecord(copied, stream)
            cuda.cuEventSynchronize(copied)
    cuda.cuCtxSynchronize()
    print(place, copies.ravel().tolist() == list(range(400)))
"""


@pytest.mark.skipif("STAND_IN" not in os.environ, reason="needs a build with CUDA")
@pytest.mark.parametrize("late", ["none", "default", "others", "all"])
@pytest.mark.parametrize("use", ["default stream", "own stream", "own stream, at once", "pinned"])
def test_queued_work_sees_its_batch_however_late_it_runs(use, late):
    process = start_python(CONSUMER, use, LD_PRELOAD=os.environ["STAND_IN"], STAND_IN_LATE=late)
    assert output_of(process) == ("(1, 0) True\n" if use == "pinned" else "(2, 1) True\n")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_torch_gets_batches_on_its_current_stream():
    reader = ms.range(4000).shuffle()
    expected = as_lists(ms.Loader(reader, 4))
    with torch.cuda.stream(torch.cuda.Stream()):
        for options in ({"device": "cuda"}, {"pin_memory": True}):
            copies = []
            for batch in ms.Loader(reader, 4, arrays="torch", **options):
                assert batch["index"].is_cuda or batch["index"].is_pinned()
                copies.append(batch["index"].to("cuda", non_blocking=True, copy=True))
            assert torch.stack(copies).tolist() == expected


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_missing_gpu_is_an_error():
    with pytest.raises(ms.Error, match="CUDA cannot be used"):
        next(iter(ms.Loader(ms.range(4), 4, arrays="dlpack", device="cuda")))
