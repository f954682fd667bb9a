millstream_library(model
  SOURCES
    src/backward.cpp
    src/cpu/backend.cpp
    src/cpu/buffer.cpp
    src/cpu/convolution.cpp
    src/cpu/matrix_product.cpp
    src/cpu/panels.cpp
    src/cpu/winograd.cpp
    src/ctc_decode.cpp
    src/ctr_network.cpp
    src/gnr_network.cpp
    src/layers.cpp
    src/mlp_network.cpp
    src/network.cpp
    src/ocr_network.cpp
    src/operation.cpp
    src/operator.cpp
    src/operator_checks.cpp
    src/operators/attention.cpp
    src/operators/batch_norm.cpp
    src/operators/beam.cpp
    src/operators/convolution.cpp
    src/operators/ctc.cpp
    src/operators/elementwise.cpp
    src/operators/gather.cpp
    src/operators/gru.cpp
    src/operators/linear.cpp
    src/operators/losses.cpp
    src/operators/lstm.cpp
    src/operators/spans.cpp
    src/operators/sparse.cpp
    src/operators/spatial.cpp
    src/operators/update.cpp
    src/scope.cpp
    src/sparse.cpp
  USES millstream::pipeline
  PRIVATE TBB::tbb)

# Unlike batches, model arithmetic may differ in its last bits from one processor to another.
target_compile_options(millstream_model PRIVATE -ffp-contract=fast -fno-math-errno -fno-trapping-math)
# Without AVX, passing a vector of eight has another ABI. None crosses the library's edge.
target_compile_options(millstream_model PRIVATE -Wno-psabi)

if(MILLSTREAM_HAS_CUDA)
  millstream_module(cuda_maths
    SOURCES src/cuda/backend.cpp src/cuda/convolution.cpp src/cuda/runtime.cu
    PRIVATE CUDA::cudart_static CUDA::cublas external::cudnn ${CMAKE_DL_LIBS})
  # Lets kernels use std::array and std::get_if.
  target_compile_options(millstream_cuda_maths PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
endif()
