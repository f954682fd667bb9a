# Sets MILLSTREAM_HAS_CUDA, and if it is true enables the CUDA language and finds cuDNN.
set(MILLSTREAM_HAS_CUDA OFF)
if(NOT MILLSTREAM_CUDA)
  return()
endif()

find_package(CUDAToolkit 13 QUIET)
if(CUDAToolkit_FOUND)
  find_path(cudnn_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_library(cudnn_LIBRARY cudnn HINTS ${CUDAToolkit_LIBRARY_DIR})
endif()
if(NOT (CUDAToolkit_FOUND AND cudnn_INCLUDE_DIR AND cudnn_LIBRARY))
  message(STATUS "CUDA 13 with cuDNN was not found: building for the CPU alone")
  return()
endif()

set(MILLSTREAM_HAS_CUDA ON)
set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "")
# Listed, because "native" fails where there is no GPU. Others compile the PTX when they first run it.
set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90 100-real 120-real CACHE STRING "")
enable_language(CUDA)
# CMake 3.25 does not know nvcc's flag for C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
if(MILLSTREAM_WERROR)
  string(APPEND CMAKE_CUDA_FLAGS " -Werror all-warnings")
endif()

add_library(external::cudnn INTERFACE IMPORTED)
target_include_directories(external::cudnn INTERFACE ${cudnn_INCLUDE_DIR})
target_link_libraries(external::cudnn INTERFACE ${cudnn_LIBRARY})
