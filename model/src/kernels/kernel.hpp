#pragma once

#include <variant>

#include "kernels/batch_norm.hpp"
#include "kernels/beam.hpp"
#include "kernels/ctc.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/gru.hpp"
#include "kernels/losses.hpp"
#include "kernels/lstm.hpp"
#include "kernels/rows.hpp"
#include "kernels/sparse.hpp"
#include "kernels/spatial.hpp"
#include "kernels/update.hpp"

namespace millstream::kernels {

/// Every kernel. A backend compiles them all by visiting this, so none can be missing on any device.
using Kernel =
    std::variant<Fill, ToFloat, Add, Relu, ReluGradient, Sigmoid, SigmoidGradient, Tanh, TanhGradient,
                 AddToRows, AddAndRectify, AddAndSquash, CopyColumns, SumWithinParts<Values>, SumAcrossParts,
                 SumWithinParts<Moments>, TrainingStatistics, InferenceStatistics, ScaleAndShift,
                 SumWithinParts<NormGradients>, NormInputGradient, MaxPool, MaxPoolGradient, MoveFrames,
                 GruGates, GruState, GruStateGradient, GruResetGradient, LogNormalizer, CtcPaths, CtcLoss,
                 CtcGradient, Softmax, SoftmaxGradient, CrossEntropy, CrossEntropyGradient, LogisticLoss,
                 LogisticLossGradient, SquaredError, SquaredErrorGradient, SparseProduct, LongSparseProduct,
                 ScatterRows, GatherRows, Transpose, SetKey, Dropout, LstmForward, LstmBackward, Prune,
                 BeamLoss, BeamLossGradient, SgdUpdate, AdaGradUpdate, MomentumUpdate, AdamUpdate>;

/// How many rows of input one call works through. A kernel that takes more than one says so.
template <class K>
constexpr Index depth_of() {
  if constexpr (requires { K::depth; }) return K::depth;
  return 1;
}

}  // namespace millstream::kernels
