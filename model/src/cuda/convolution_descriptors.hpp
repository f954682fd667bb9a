#pragma once

#include <algorithm>
#include <limits>
#include <memory>

#include "kernels/backend.hpp"
#include "status.hpp"

namespace millstream::detail {

/// One convolution as cuDNN sees it. Making these needs no GPU.
struct ConvolutionDescriptors {
  template <class T>
  using Owned = std::unique_ptr<T, cudnnStatus_t (*)(T*)>;

  explicit ConvolutionDescriptors(const Convolution& shape) {
    const Index pixels = shape.batch * shape.height * shape.width;
    if (pixels * std::max(shape.channels, shape.filters) > std::numeric_limits<int>::max()) {
      throw Error(
          fmt::format("a batch size of {} is past cuDNN's limit of 2^31 values in a tensor", shape.batch),
          "use a smaller batch size");
    }
    const auto n = static_cast<int>(shape.batch);
    const auto h = static_cast<int>(shape.height);
    const auto w = static_cast<int>(shape.width);
    const auto c = static_cast<int>(shape.channels);
    const auto k = static_cast<int>(shape.filters);
    const auto size = static_cast<int>(shape.size);

    // Whatever the layout, cuDNN takes the sizes in the order n, c, h, w.
    const auto set = [](const Owned<cudnnTensorStruct>& tensor, cudnnTensorFormat_t format, auto... sizes) {
      check(cudnnSetTensor4dDescriptor(tensor.get(), format, CUDNN_DATA_FLOAT, sizes...),
            "cudnnSetTensor4dDescriptor");
    };
    set(x, CUDNN_TENSOR_NHWC, n, c, h, w);
    set(y, CUDNN_TENSOR_NHWC, n, k, h, w);
    set(stored_filter, CUDNN_TENSOR_NCHW, k, c, size, size);
    set(turned_filter, CUDNN_TENSOR_NHWC, k, c, size, size);
    check(cudnnSetFilter4dDescriptor(filter.get(), CUDNN_DATA_FLOAT, CUDNN_TENSOR_NHWC, k, c, size, size),
          "cudnnSetFilter4dDescriptor");
    check(cudnnSetConvolution2dDescriptor(convolution.get(), size / 2, size / 2, 1, 1, 1, 1,
                                          CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT),
          "cudnnSetConvolution2dDescriptor");
    // The default would allow TF32, which keeps only ten bits of each operand.
    check(cudnnSetConvolutionMathType(convolution.get(), CUDNN_FMA_MATH), "cudnnSetConvolutionMathType");
  }

  Owned<cudnnTensorStruct> x = tensor();
  Owned<cudnnTensorStruct> y = tensor();
  /// Filters are stored with channels first, and turned to match the images for each call.
  Owned<cudnnTensorStruct> stored_filter = tensor();
  Owned<cudnnTensorStruct> turned_filter = tensor();
  Owned<cudnnFilterStruct> filter = make(cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor);
  Owned<cudnnConvolutionStruct> convolution =
      make(cudnnCreateConvolutionDescriptor, cudnnDestroyConvolutionDescriptor);

 private:
  template <class T>
  static Owned<T> make(cudnnStatus_t (*create)(T**), cudnnStatus_t (*destroy)(T*)) {
    T* descriptor = nullptr;
    check(create(&descriptor), "creating a cuDNN descriptor");
    return {descriptor, destroy};
  }

  static Owned<cudnnTensorStruct> tensor() {
    return make(cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
  }
};

}  // namespace millstream::detail
