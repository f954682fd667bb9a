#pragma once

#include <map>
#include <memory>
#include <optional>

#include "convolution_descriptors.hpp"
#include "scratch.hpp"

namespace millstream::detail {

/// Convolutions through cuDNN, on the default stream. The GPU must be current in every call.
class CudnnConvolver {
 public:
  explicit CudnnConvolver(Gpu& gpu);

  /// Without the bias.
  void forward(const Convolution& shape, const float* x, const float* filter, float* y);
  void input_gradient(const Convolution& shape, const float* dy, const float* filter, float* dx);
  void filter_gradient(const Convolution& shape, const float* x, const float* dy, float* dfilter);

 private:
  template <class Algorithm>
  struct Choice {
    Algorithm algorithm;
    std::size_t workspace;
  };

  /// Each algorithm is chosen when it is first needed.
  struct Plan : ConvolutionDescriptors {
    using ConvolutionDescriptors::ConvolutionDescriptors;

    std::optional<Choice<cudnnConvolutionFwdAlgo_t>> forward;
    std::optional<Choice<cudnnConvolutionBwdDataAlgo_t>> input_gradient;
    std::optional<Choice<cudnnConvolutionBwdFilterAlgo_t>> filter_gradient;
  };

  template <class Candidate, class Rank, class Measure, class... Descriptors>
  auto choose(Rank rank, Measure measure, Descriptors... descriptors) const;
  Plan& plan_for(const Convolution& shape);
  void* filter_scratch(const Convolution& shape);
  const void* turned(const Convolution& shape, const float* filter);

  Gpu* gpu_;
  ConvolutionDescriptors::Owned<cudnnContext> handle_{nullptr, cudnnDestroy};
  std::map<Convolution, Plan> plans_;
  Scratch workspace_;
  Scratch filter_;
};

}  // namespace millstream::detail
