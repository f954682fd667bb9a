#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "millstream/model/operator.hpp"

/// Each function takes the names of its inputs, then of its outputs, then its settings. Values are
/// float32 unless noted, images are [batch, height, width, channels], and sequences are [batch, frames,
/// features]. Parameters are laid out as in PaddlePaddle's checkpoints.
namespace millstream::ops {

using Name = const std::string&;

/// out = x * scale, from uint8.
Operator to_float(Name x, Name out, float scale);
Operator fill_zeros_like(Name x, Name out);
/// The sum of two or more variables of one shape.
Operator add(const std::vector<std::string>& terms, Name out);
Operator relu(Name x, Name out);
Operator sigmoid(Name x, Name out);
Operator tanh(Name x, Name out);
/// In training, zeroes a share `rate` of the elements, chosen by `seed` and the step's number, and divides
/// the rest by 1 - rate. In inference it copies.
Operator dropout(Name x, Name out, double rate, std::uint64_t seed);
/// Along the last axis.
Operator softmax(Name x, Name out);
/// Along the last axis.
Operator concat(const std::vector<std::string>& parts, Name out);

/// [..., k] times [k, m].
Operator mul(Name x, Name y, Name out);
/// Adds the m values of `bias` to each row of [..., m].
Operator rowwise_add(Name x, Name bias, Name out);
// These add the bias and then apply an activation, in one pass over memory.
Operator rowwise_add_relu(Name x, Name bias, Name out);
Operator rowwise_add_tanh(Name x, Name bias, Name out);

/// A network's sparse input `x`, [n, k], times [k, m]. The weight's gradient has only the rows that the batch
/// touched.
Operator sparse_mul(Name x, Name weight, Name out);
/// A matrix of `height` rows that is zero but for those of `x`, at the distinct int32 places in `rows`.
Operator scatter_rows(Name x, Name rows, Name out, std::int64_t height);
/// The rows of `x` at the int32 places in `rows`, which may repeat. The place -1 gives zeros.
Operator gather_rows(Name x, Name rows, Name out);

/// Cross-correlates with `filter`, [filters, channels, k, k] for an odd k, and adds `bias`. The stride is
/// 1, and zeros around the image keep its size.
Operator conv2d(Name x, Name filter, Name bias, Name out);

/// Normalises each channel, the last axis. Training uses the batch's statistics, and moves `mean` and
/// `variance` towards them: all the way in step 1, 9 / (n + 8) of it in step n, and never less than a
/// fiftieth. Inference uses those.
Operator batch_norm(Name x, Name scale, Name mean, Name variance, Name shift, Name out);
/// `batch_norm` and then a ReLU, in no more passes over memory.
Operator batch_norm_relu(Name x, Name scale, Name mean, Name variance, Name shift, Name out);

/// The largest value of each window. Windows do not overlap, and the last ones are clipped.
Operator max_pool(Name x, Name out, Window window);
/// Makes a frame of each image column, with feature number channel * height + row.
Operator columns_to_frames(Name x, Name out);

/// Runs over projected inputs [batch, frames, 3H], in the order update, reset, candidate. The gates are
/// sigmoids, and the candidate is a ReLU or, if `bounded`, a tanh. `weight` is declared [H, 3H], but stores
/// an [H, 2H] matrix for the gates and then an [H, H] one for the candidate.
Operator gru(Name x, Name weight, Name bias, Name out, bool reverse, bool bounded = false);

// Sequences of unequal lengths are the rows of one matrix, with no padding, and int32 `offsets` cut them
// apart. These operators plan their work on the CPU, so they wait for a GPU unless a network fed the offsets.

/// Runs over projected inputs [rows, 4H], in the order candidate, input, forget, output. `weight` is [H, 4H].
/// There are no peepholes.
Operator lstm(Name x, Name offsets, Name weight, Name bias, Name out, bool reverse);

/// For each query, the sum of one sequence's `values`, weighted by the softmax of its products with that
/// sequence's `keys`. `query_offsets` gives each sequence its queries; without it, each gets them all.
Operator attention(Name queries, Name keys, Name values, Name offsets, Name out, Name query_offsets = {});

/// The CTC loss of each sample, with the last class as the blank. `labels` and `offsets` are an int32
/// ragged column. `counted` is 1 for each sample, or 0 if its label cannot fit the frames; such a sample
/// has no gradient, and its loss is to be ignored. `per_frame` divides the gradient, but not the loss,
/// by the number of frames.
Operator ctc(Name logits, Name labels, Name offsets, Name loss, Name counted, bool per_frame);

/// -ln x[i, labels[i]] for probabilities [n, classes] and int32 labels. Here and in the gradient, 1e20
/// stands for infinity.
Operator onehot_cross_entropy(Name x, Name labels, Name loss);
/// -ln p if the target is over a half, or else -ln (1 - p), where p is the sigmoid of the logit.
Operator logistic_loss(Name logits, Name targets, Name loss);
/// (x - target)^2. As in `logistic_loss`, the targets are constants.
Operator squared_error(Name x, Name targets, Name loss);

// These update `parameter` and their own state in place. Given `rows`, an int32 variable, the first two take
// a gradient of those rows alone, and leave the others as a gradient of 0 would.
Operator sgd(Name parameter, Name gradient, const Sgd& rule, const Restraints& restraints = {},
             Name rows = {});
Operator adagrad(Name parameter, Name gradient, Name square, const AdaGrad& rule,
                 const Restraints& restraints = {}, Name rows = {});
Operator momentum(Name parameter, Name gradient, Name velocity, const Momentum& rule,
                  const Restraints& restraints = {});
Operator adam(Name parameter, Name gradient, Name mean, Name square, const Adam& rule,
              const Restraints& restraints = {});

}  // namespace millstream::ops
