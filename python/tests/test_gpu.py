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


# torch cannot run on the stand-in, so this copies each array back, and has torch do its part on the CPU.
NORMALIZING = """
    import ctypes, sys, types
    import torch
    import millstream as ms

    cuda = ctypes.CDLL("libcuda.so.1")
    address_in = ctypes.pythonapi.PyCapsule_GetPointer
    address_in.restype = ctypes.POINTER(ctypes.c_void_p)
    cuda.cuCtxPushCurrent_v2(None)
    crossed = set()

    def from_gpu(array):
        if array.__dlpack_device__() != (2, 0):
            return torch.from_dlpack(array)
        tensor = torch.empty(array.shape, dtype=getattr(torch, array.dtype))
        capsule = array.__dlpack__()
        data = address_in(ctypes.py_object(capsule), b"dltensor")[0]
        cuda.cuMemcpyAsync(*map(ctypes.c_void_p, (tensor.data_ptr(), data, tensor.nbytes, None)))
        cuda.cuCtxSynchronize()
        if tensor.dim() == 4:
            crossed.add(array.dtype)
        return tensor

    torch.utils.dlpack.from_dlpack = from_gpu
    torch.cuda.current_stream = lambda gpu: types.SimpleNamespace(cuda_stream=0)

    def crosses_as(chain, size=4, **options):
        on_cpu, on_gpu = (
            ms.Loader(chain, size, arrays="torch", device=device, **options)
            for device in ("cpu", "cuda:0")
        )
        # A state from the CPU serves the GPU.
        next(iter(on_cpu))
        state = on_cpu.state_dict()
        for loader in (on_cpu, on_gpu):
            loader.load_state_dict(state)
        crossed.clear()
        torch.testing.assert_close(list(on_gpu), list(on_cpu), rtol=0, atol=0)
        assert len(on_gpu) == len(on_cpu)
        print(*crossed)

    files = ms.class_folders(sys.argv[1]).shuffle()
    photos = files.decode_image().random_resized_crop(20)
    numbers = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
    for layout in ("hwc", "chw"):
        for dtype in ("float32", "float16", "bfloat16"):
            crosses_as(photos.normalize(*numbers, layout=layout, dtype=dtype))
        crosses_as(files.decode_image(color="gray").normalize(0.5, 0.3, layout=layout))
    normalized = photos.normalize(*numbers)
    crosses_as(normalized, rank=1, ranks=2)
    crosses_as(normalized.shuffle(5).select("image").batch(4).take(3), None)

    crosses_as(normalized.random_erasing(1))
    crosses_as(normalized.batch(4).mixup(3), None)
    crosses_as(normalized.batch(4).map(lambda batch: {"image": -batch["image"]}), None)
"""


@pytest.mark.skipif("STAND_IN" not in os.environ, reason="needs a build with CUDA")
def test_images_cross_as_bytes_unless_a_stage_needs_their_floats(class_tree):
    stand_in = {"LD_PRELOAD": os.environ["STAND_IN"], "STAND_IN_LATE": "all"}
    crossed = output_of(start_python(NORMALIZING, class_tree, **stand_in))
    assert crossed.split() == ["uint8"] * 10 + ["float32"] * 3


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_normalizes_as_the_cpu_does(class_tree):
    reader = ms.class_folders(class_tree).decode_image().normalize(0.45, 0.229, layout="chw")
    on_cpu, on_gpu = (list(ms.Loader(reader, 4, arrays="torch", device=d)) for d in ("cpu", "cuda"))
    torch.testing.assert_close(on_gpu, on_cpu, rtol=0, atol=0, check_device=False)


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
