#pragma once

#include <variant>

#include "batch_norm.hpp"
#include "beam.hpp"
#include "ctc.hpp"
#include "elementwise.hpp"
#include "gru.hpp"
#include "losses.hpp"
#include "lstm.hpp"
#include "rows.hpp"
#include "sparse.hpp"
#include "spatial.hpp"
#include "update.hpp"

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
                 BeamLoss, BeamLossGradient, SgdUpdate, AdaGradUpdate, MomentumUpdate, AdamUpdate,
                 UpdateTable>;

/// How many rows of input one call works through. A kernel that takes more than one says so.
template <class K>
constexpr Index depth_of() {
  if constexpr (requires { K::depth; }) return K::depth;
  return 1;
}

}  // namespace millstream::kernels
