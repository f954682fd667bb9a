#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "millstream/model/operator.hpp"

/// The functions that make operators, and the optimizers' settings. Most networks need only
/// `millstream::layers`, which calls these functions.
///
/// Each function takes the names of its inputs, then the names of its outputs, then its settings. Values are
/// float32 unless noted. Images are [batch, height, width, channels], and sequences are
/// [batch, frames, features]. Parameters are laid out as in PaddlePaddle's checkpoints.
namespace millstream::ops {

/// The name of a variable in a `Scope`.
using Name = const std::string&;

/// Converts the uint8 values of `x` to float32, and multiplies them by `scale`.
Operator to_float(Name x, Name out, float scale);

/// Makes zeros in the shape of `x`.
Operator fill_zeros_like(Name x, Name out);

/// Sums two or more variables of one shape.
Operator add(const std::vector<std::string>& terms, Name out);

/// Applies max(x, 0) to each element.
Operator relu(Name x, Name out);

/// Applies 1 / (1 + exp(-x)) to each element.
Operator sigmoid(Name x, Name out);

/// Applies the hyperbolic tangent to each element.
Operator tanh(Name x, Name out);

/// In training, zeroes a share `rate` of the elements and divides the rest by 1 - rate. The elements are
/// chosen by `seed` and the step's number. In inference, it copies `x`. The rate is at least 0 and below 1.
Operator dropout(Name x, Name out, double rate, std::uint64_t seed);

/// Applies a softmax along the last axis.
Operator softmax(Name x, Name out);

/// Joins variables along their last axis.
Operator concat(const std::vector<std::string>& parts, Name out);

/// Multiplies `x`, [..., k], by the matrix `y`, [k, m].
Operator mul(Name x, Name y, Name out);

/// Adds the m values of `bias` to each row of `x`, [..., m].
Operator rowwise_add(Name x, Name bias, Name out);

/// Adds `bias` to each row of `x` and applies a ReLU, in one pass over memory.
Operator rowwise_add_relu(Name x, Name bias, Name out);

/// Adds `bias` to each row of `x` and applies a tanh, in one pass over memory.
Operator rowwise_add_tanh(Name x, Name bias, Name out);

/// Multiplies a network's sparse input `x`, [n, k], by `weight`, [k, m]. The weight's gradient has only the
/// rows that the batch touched.
Operator sparse_mul(Name x, Name weight, Name out);

/// Makes a matrix of `height` rows of zeros, and puts the rows of `x` at the distinct int32 indices in
/// `rows`.
Operator scatter_rows(Name x, Name rows, Name out, std::int64_t height);

/// Picks the rows of `x` at the int32 indices in `rows`, which may repeat. The index -1 gives zeros.
Operator gather_rows(Name x, Name rows, Name out);

/// Cross-correlates images with `filter`, [filters, channels, k, k] for an odd k, and adds `bias`. The stride
/// is 1, and zero padding keeps the images' size.
Operator conv2d(Name x, Name filter, Name bias, Name out);

/// Normalises each channel, which is the last axis, then multiplies by `scale` and adds `shift`.
///
/// Inference uses the running statistics `mean` and `variance`. Training uses the batch's statistics, and
/// step n moves the running ones 9 / (n + 8) of the way towards them, but never less than a fiftieth. The
/// first step thus replaces them, so test scores are sound from the start.
Operator batch_norm(Name x, Name scale, Name mean, Name variance, Name shift, Name out);

/// Applies `batch_norm` and then a ReLU, with no extra pass over memory.
Operator batch_norm_relu(Name x, Name scale, Name mean, Name variance, Name shift, Name out);

/// Takes the largest value in each window of the images. Windows do not overlap, and those at the right and
/// bottom edges may be partial.
Operator max_pool(Name x, Name out, Window window);

/// Turns images into sequences, with a frame for each column. A value's index in its frame is
/// `channel * height + row`.
Operator columns_to_frames(Name x, Name out);

/// Runs a GRU of H units over projected inputs [batch, frames, 3H], whose parts are in the order update,
/// reset, candidate. The gates are sigmoids, and the candidate is a ReLU or, if `bounded`, a tanh. `weight`
/// is declared as [H, 3H], but stores an [H, 2H] matrix for the gates and then an [H, H] matrix for the
/// candidate.
Operator gru(Name x, Name weight, Name bias, Name out, bool reverse, bool bounded = false);

/// Runs an LSTM of H units, without peepholes, over sequences of unequal lengths. Their projected inputs are
/// the rows of `x`, [rows, 4H], with no padding, and the int32 `offsets` say where each sequence starts.
/// `weight` is [H, 4H]. Each row gives:
///
///     candidate, input, forget, output = x + h * weight + bias
///     c = sigmoid(forget) * c + sigmoid(input) * tanh(candidate)
///     h = sigmoid(output) * tanh(c)
///
/// The work is planned on the CPU, so the operator waits for a GPU unless the offsets are a network's input.
Operator lstm(Name x, Name offsets, Name weight, Name bias, Name out, bool reverse);

/// For each query, sums one sequence's `values`, weighted by the softmax of the query's products with that
/// sequence's `keys`. The int32 `offsets` divide the rows of the keys and values into sequences.
/// `query_offsets` gives each sequence its own queries; without it, every sequence gets all of them.
///
/// The work is planned on the CPU, so the operator waits for a GPU unless the offsets are a network's input.
Operator attention(Name queries, Name keys, Name values, Name offsets, Name out, Name query_offsets = {});

/// Computes the CTC loss of each sample, with the last class as the blank. `labels` and `offsets` are an
/// int32 ragged column. `counted` is set to 1 for each sample, or to 0 if its label cannot fit the frames.
/// Such a sample has no gradient, and its loss must be ignored. `per_frame` divides the gradient, but not the
/// loss, by the number of frames.
Operator ctc(Name logits, Name labels, Name offsets, Name loss, Name counted, bool per_frame);

/// Computes `-ln x[i, labels[i]]` for probabilities [n, classes] and int32 labels. In the loss and its
/// gradient, 1e20 stands for infinity.
Operator onehot_cross_entropy(Name x, Name labels, Name loss);

/// Computes each sample's log loss: -ln p if its target is over 0.5, and otherwise -ln (1 - p), where p is
/// the sigmoid of its logit. No gradient flows to the targets.
Operator logistic_loss(Name logits, Name targets, Name loss);

/// Computes `(x - target)^2` for one value per sample. No gradient flows to the targets.
Operator squared_error(Name x, Name targets, Name loss);

/// Updates `parameter` in place by the rule of `Sgd`. If `rows` names an int32 variable, the gradient has
/// only those rows, the other rows do not change, and L2 must be off.
Operator sgd(Name parameter, Name gradient, const Sgd& rule, const Restraints& restraints = {},
             Name rows = {});

/// Updates `parameter` and its sum of squared gradients in place, by the rule of `AdaGrad`. If `rows` names
/// an int32 variable, the gradient has only those rows, the other rows do not change, and L2 must be off.
Operator adagrad(Name parameter, Name gradient, Name square, const AdaGrad& rule,
                 const Restraints& restraints = {}, Name rows = {});

/// Updates `parameter` and its `velocity` in place, by the rule of `Momentum`.
Operator momentum(Name parameter, Name gradient, Name velocity, const Momentum& rule,
                  const Restraints& restraints = {});

/// Updates `parameter`, and the running `mean` and mean `square` of its gradient, in place by the rule of
/// `Adam`.
Operator adam(Name parameter, Name gradient, Name mean, Name square, const Adam& rule,
              const Restraints& restraints = {});

}  // namespace millstream::ops
