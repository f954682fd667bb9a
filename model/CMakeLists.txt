millstream_library(model
  FOLDERS cpu graph operators operators/search networks
  USES millstream::pipeline
  PRIVATE TBB::tbb external::eigen)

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
