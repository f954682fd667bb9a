#include "convolution.hpp"

#include <vector>

namespace millstream::detail {
namespace {

// cuDNN computes out = alpha * result + beta * out, and does not read `out` if beta is 0.
constexpr float one = 1;
constexpr float zero = 0;

}  // namespace

CudnnConvolver::CudnnConvolver(Gpu& gpu) : gpu_(&gpu) {
  cudnnHandle_t handle = nullptr;
  check(cudnnCreate(&handle), "cudnnCreate");
  handle_.reset(handle);
}

/// Takes cuDNN's favourite among the algorithms that repeat exactly. Its heuristics, unlike timing them, give
/// the same answer every time. They may assume another math type than ours, so asking for the workspace is
/// what shows that an algorithm can run.
template <class Candidate, class Rank, class Measure, class... Descriptors>
auto CudnnConvolver::choose(Rank rank, Measure measure, Descriptors... descriptors) const {
  constexpr std::size_t most_workspace = std::size_t{1} << 30U;
  constexpr int most_candidates = CUDNN_CONVOLUTION_FWD_ALGO_COUNT;  // The longest of the three lists.
  std::vector<Candidate> candidates(most_candidates);
  int count = 0;
  check(rank(handle_.get(), descriptors..., most_candidates, &count, candidates.data()),
        "ranking cuDNN's algorithms");
  candidates.resize(count);
  for (const Candidate& candidate : candidates) {
    std::size_t bytes = 0;
    if (candidate.status == CUDNN_STATUS_SUCCESS && candidate.determinism == CUDNN_DETERMINISTIC &&
        measure(handle_.get(), descriptors..., candidate.algo, &bytes) == CUDNN_STATUS_SUCCESS &&
        bytes <= most_workspace) {
      return Choice<decltype(Candidate::algo)>{candidate.algo, bytes};
    }
  }
  throw Error("cuDNN has no algorithm for a convolution of this shape that repeats exactly",
              "use a smaller batch size");
}

CudnnConvolver::Plan& CudnnConvolver::plan_for(const Convolution& shape) {
  return plans_.try_emplace(shape, shape).first->second;
}

void* CudnnConvolver::filter_scratch(const Convolution& shape) {
  return filter_.reserve(*gpu_, shape.filters * shape.channels * shape.size * shape.size * sizeof(float));
}

const void* CudnnConvolver::turned(const Convolution& shape, const float* filter) {
  const Plan& plan = plan_for(shape);
  void* out = filter_scratch(shape);
  check(cudnnTransformTensor(handle_.get(), &one, plan.stored_filter.get(), filter, &zero,
                             plan.turned_filter.get(), out),
        "cudnnTransformTensor");
  return out;
}

void CudnnConvolver::forward(const Convolution& shape, const float* x, const float* filter, float* y) {
  Plan& plan = plan_for(shape);
  if (!plan.forward) {
    plan.forward = choose<cudnnConvolutionFwdAlgoPerf_t>(
        cudnnGetConvolutionForwardAlgorithm_v7, cudnnGetConvolutionForwardWorkspaceSize, plan.x.get(),
        plan.filter.get(), plan.convolution.get(), plan.y.get());
  }
  const auto [algorithm, bytes] = *plan.forward;
  check(cudnnConvolutionForward(handle_.get(), &one, plan.x.get(), x, plan.filter.get(),
                                turned(shape, filter), plan.convolution.get(), algorithm,
                                workspace_.reserve(*gpu_, bytes), bytes, &zero, plan.y.get(), y),
        "cudnnConvolutionForward");
}

void CudnnConvolver::input_gradient(const Convolution& shape, const float* dy, const float* filter,
                                    float* dx) {
  Plan& plan = plan_for(shape);
  if (!plan.input_gradient) {
    plan.input_gradient = choose<cudnnConvolutionBwdDataAlgoPerf_t>(
        cudnnGetConvolutionBackwardDataAlgorithm_v7, cudnnGetConvolutionBackwardDataWorkspaceSize,
        plan.filter.get(), plan.y.get(), plan.convolution.get(), plan.x.get());
  }
  const auto [algorithm, bytes] = *plan.input_gradient;
  check(cudnnConvolutionBackwardData(handle_.get(), &one, plan.filter.get(), turned(shape, filter),
                                     plan.y.get(), dy, plan.convolution.get(), algorithm,
                                     workspace_.reserve(*gpu_, bytes), bytes, &zero, plan.x.get(), dx),
        "cudnnConvolutionBackwardData");
}

void CudnnConvolver::filter_gradient(const Convolution& shape, const float* x, const float* dy,
                                     float* dfilter) {
  Plan& plan = plan_for(shape);
  if (!plan.filter_gradient) {
    plan.filter_gradient = choose<cudnnConvolutionBwdFilterAlgoPerf_t>(
        cudnnGetConvolutionBackwardFilterAlgorithm_v7, cudnnGetConvolutionBackwardFilterWorkspaceSize,
        plan.x.get(), plan.y.get(), plan.convolution.get(), plan.filter.get());
  }
  const auto [algorithm, bytes] = *plan.filter_gradient;
  void* dturned = filter_scratch(shape);
  check(cudnnConvolutionBackwardFilter(handle_.get(), &one, plan.x.get(), x, plan.y.get(), dy,
                                       plan.convolution.get(), algorithm, workspace_.reserve(*gpu_, bytes),
                                       bytes, &zero, plan.filter.get(), dturned),
        "cudnnConvolutionBackwardFilter");
  check(cudnnTransformTensor(handle_.get(), &one, plan.turned_filter.get(), dturned, &zero,
                             plan.stored_filter.get(), dfilter),
        "cudnnTransformTensor");
}

}  // namespace millstream::detail
