// The calls of cuDNN that need a GPU. Descriptors are the real library's, and shapes are read back from it.

#include <cudnn.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "device.hpp"

namespace {

using Tensor = cudnnTensorDescriptor_t;
using Filter = cudnnFilterDescriptor_t;
using Convolution = cudnnConvolutionDescriptor_t;
using Place = std::array<int, 4>;  // In cuDNN's order: n, c, h, w.

constexpr std::size_t workspace_bytes = 1000;

struct Layout {
  explicit Layout(Tensor tensor) {
    cudnnDataType_t type{};
    int rank = 0;
    cudnnGetTensorNdDescriptor(tensor, 4, &type, &rank, sizes.data(), strides.data());
  }

  explicit Layout(Filter filter) {
    cudnnDataType_t type{};
    cudnnTensorFormat_t format{};
    auto& [k, c, h, w] = sizes;
    cudnnGetFilter4dDescriptor(filter, &type, &format, &k, &c, &h, &w);
    strides = format == CUDNN_TENSOR_NHWC ? Place{h * w * c, 1, w * c, c} : Place{c * h * w, h * w, w, 1};
  }

  std::int64_t size() const { return std::int64_t{sizes[0]} * sizes[1] * sizes[2] * sizes[3]; }
  std::int64_t at(const Place& place) const {
    std::int64_t offset = 0;
    for (int axis = 0; axis < 4; ++axis) offset += std::int64_t{place[axis]} * strides[axis];
    return offset;
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (int i = 0; i < size(); ++i)
      visit(Place{i / sizes[3] / sizes[2] / sizes[1], i / sizes[3] / sizes[2] % sizes[1],
                  i / sizes[3] % sizes[2], i % sizes[3]});
  }

  Place sizes{};
  Place strides{};
};

cudnnStatus_t launched(std::function<void()> work) {
  return stand_in::launch_product(std::move(work)) ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_NOT_INITIALIZED;
}

bool overwrites(const void* alpha, const void* beta) {
  return *static_cast<const float*>(alpha) == 1 && *static_cast<const float*>(beta) == 0;
}

/// A convolution and its two gradients each add up products of two of x, the filter and y into the third.
struct Terms {
  /// Clears `out`, and then calls `add` with the three offsets of every term.
  template <class Add>
  cudnnStatus_t sum(int algorithm, void* workspace, void* out, std::int64_t out_size, Add add) const {
    int padding = 0;
    int unused = 0;
    cudnnConvolutionMode_t mode{};
    cudnnDataType_t type{};
    cudnnMathType_t maths{};
    cudnnGetConvolution2dDescriptor(convolution, &padding, &unused, &unused, &unused, &unused, &unused, &mode,
                                    &type);
    cudnnGetConvolutionMathType(convolution, &maths);
    // TF32, and the algorithm that does not repeat, are refused so that a test sees them.
    if (mode != CUDNN_CROSS_CORRELATION || maths != CUDNN_FMA_MATH || algorithm == 0)
      return CUDNN_STATUS_NOT_SUPPORTED;
    return launched([=, x = x, filter = filter, y = y] {
      std::fill_n(static_cast<char*>(workspace), workspace_bytes, 0);
      std::fill_n(static_cast<float*>(out), out_size, 0);
      y.for_each([&](const Place& to) {
        for (int tap = 0; tap < filter.sizes[2] * filter.sizes[3]; ++tap) {
          const Place weight{to[1], 0, tap / filter.sizes[3], tap % filter.sizes[3]};
          const Place from{to[0], 0, to[2] + weight[2] - padding, to[3] + weight[3] - padding};
          if (std::min(from[2], from[3]) < 0 || from[2] >= x.sizes[2] || from[3] >= x.sizes[3]) continue;
          for (std::int64_t c = 0; c < x.sizes[1]; ++c)
            add(x.at(from) + c * x.strides[1], filter.at(weight) + c * filter.strides[1], y.at(to));
        }
      });
    });
  }

  Layout x;
  Layout filter;
  Layout y;
  Convolution convolution;
};

/// The favourite does not repeat exactly, as may be so for real.
template <class Candidate>
cudnnStatus_t rank_algorithms(int* count, Candidate* candidates) {
  *count = 2;
  candidates[0] = {.determinism = CUDNN_NON_DETERMINISTIC};
  candidates[1] = {.algo = static_cast<decltype(Candidate::algo)>(1), .determinism = CUDNN_DETERMINISTIC};
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t measure_workspace(std::size_t* bytes) {
  *bytes = workspace_bytes;
  return CUDNN_STATUS_SUCCESS;
}

const float* floats(const void* memory) { return static_cast<const float*>(memory); }
float* floats(void* memory) { return static_cast<float*>(memory); }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  *handle = reinterpret_cast<cudnnHandle_t>(handle);
  return stand_in::is_current() ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_NOT_INITIALIZED;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t) { return CUDNN_STATUS_SUCCESS; }

cudnnStatus_t cudnnTransformTensor(cudnnHandle_t, const void* alpha, Tensor from, const void* x,
                                   const void* beta, Tensor to, void* y) {
  if (!overwrites(alpha, beta)) return CUDNN_STATUS_NOT_SUPPORTED;
  return launched([x, y, from = Layout(from), to = Layout(to)] {
    from.for_each([&](const Place& place) { floats(y)[to.at(place)] = floats(x)[from.at(place)]; });
  });
}

cudnnStatus_t cudnnGetConvolutionForwardAlgorithm_v7(cudnnHandle_t, Tensor, Filter, Convolution, Tensor, int,
                                                     int* count, cudnnConvolutionFwdAlgoPerf_t* candidates) {
  return rank_algorithms(count, candidates);
}
cudnnStatus_t cudnnGetConvolutionBackwardDataAlgorithm_v7(cudnnHandle_t, Filter, Tensor, Convolution, Tensor,
                                                          int, int* count,
                                                          cudnnConvolutionBwdDataAlgoPerf_t* candidates) {
  return rank_algorithms(count, candidates);
}
cudnnStatus_t cudnnGetConvolutionBackwardFilterAlgorithm_v7(cudnnHandle_t, Tensor, Tensor, Convolution,
                                                            Filter, int, int* count,
                                                            cudnnConvolutionBwdFilterAlgoPerf_t* candidates) {
  return rank_algorithms(count, candidates);
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(cudnnHandle_t, Tensor, Filter, Convolution, Tensor,
                                                      cudnnConvolutionFwdAlgo_t, std::size_t* bytes) {
  return measure_workspace(bytes);
}
cudnnStatus_t cudnnGetConvolutionBackwardDataWorkspaceSize(cudnnHandle_t, Filter, Tensor, Convolution, Tensor,
                                                           cudnnConvolutionBwdDataAlgo_t,
                                                           std::size_t* bytes) {
  return measure_workspace(bytes);
}
cudnnStatus_t cudnnGetConvolutionBackwardFilterWorkspaceSize(cudnnHandle_t, Tensor, Tensor, Convolution,
                                                             Filter, cudnnConvolutionBwdFilterAlgo_t,
                                                             std::size_t* bytes) {
  return measure_workspace(bytes);
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t, const void* alpha, Tensor of_x, const void* x,
                                      Filter of_filter, const void* filter, Convolution convolution,
                                      cudnnConvolutionFwdAlgo_t algorithm, void* workspace, std::size_t,
                                      const void* beta, Tensor of_y, void* y) {
  if (!overwrites(alpha, beta)) return CUDNN_STATUS_NOT_SUPPORTED;
  const Terms terms{Layout(of_x), Layout(of_filter), Layout(of_y), convolution};
  return terms.sum(algorithm, workspace, y, terms.y.size(),
                   [=](auto i, auto j, auto k) { floats(y)[k] += floats(x)[i] * floats(filter)[j]; });
}

cudnnStatus_t cudnnConvolutionBackwardData(cudnnHandle_t, const void* alpha, Filter of_filter,
                                           const void* filter, Tensor of_y, const void* dy,
                                           Convolution convolution, cudnnConvolutionBwdDataAlgo_t algorithm,
                                           void* workspace, std::size_t, const void* beta, Tensor of_x,
                                           void* dx) {
  if (!overwrites(alpha, beta)) return CUDNN_STATUS_NOT_SUPPORTED;
  const Terms terms{Layout(of_x), Layout(of_filter), Layout(of_y), convolution};
  return terms.sum(algorithm, workspace, dx, terms.x.size(),
                   [=](auto i, auto j, auto k) { floats(dx)[i] += floats(filter)[j] * floats(dy)[k]; });
}

cudnnStatus_t cudnnConvolutionBackwardFilter(cudnnHandle_t, const void* alpha, Tensor of_x, const void* x,
                                             Tensor of_y, const void* dy, Convolution convolution,
                                             cudnnConvolutionBwdFilterAlgo_t algorithm, void* workspace,
                                             std::size_t, const void* beta, Filter of_filter, void* dfilter) {
  if (!overwrites(alpha, beta)) return CUDNN_STATUS_NOT_SUPPORTED;
  const Terms terms{Layout(of_x), Layout(of_filter), Layout(of_y), convolution};
  return terms.sum(algorithm, workspace, dfilter, terms.filter.size(),
                   [=](auto i, auto j, auto k) { floats(dfilter)[j] += floats(x)[i] * floats(dy)[k]; });
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
