#pragma once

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

/// [..., k] times [k, m].
Operator mul(Name x, Name y, Name out);
/// Adds the m values of `bias` to each row of [..., m].
Operator rowwise_add(Name x, Name bias, Name out);

/// Cross-correlates with `filter`, [filters, channels, k, k] for an odd k, and adds `bias`. The stride is
/// 1, and zeros around the image keep its size.
Operator conv2d(Name x, Name filter, Name bias, Name out);

/// Normalises each channel, the last axis. Training uses the batch's statistics, and moves `mean` and
/// `variance` a tenth of the way towards them; inference uses those.
Operator batch_norm(Name x, Name scale, Name mean, Name variance, Name shift, Name out);

struct Window {
  int width = 2;
  int height = 2;
};

/// The largest value of each window. Windows do not overlap, and the last ones are clipped.
Operator max_pool(Name x, Name out, Window window);
/// Makes a frame of each image column, with feature number channel * height + row.
Operator columns_to_frames(Name x, Name out);

/// Runs over projected inputs [batch, frames, 3H], in the order update, reset, candidate. The gates are
/// sigmoids and the candidate a ReLU. `weight` is declared [H, 3H], but stores an [H, 2H] matrix for the
/// gates and then an [H, H] one for the candidate.
Operator gru(Name x, Name weight, Name bias, Name out, bool reverse);

/// The CTC loss of each sample, with the last class as the blank. `labels` and `offsets` are an int32
/// ragged column. `counted` is 1 for each sample, or 0 if its label cannot fit the frames; such a sample
/// has no gradient, and its loss is to be ignored. `per_frame` divides the gradient, but not the loss,
/// by the number of frames.
Operator ctc(Name logits, Name labels, Name offsets, Name loss, Name counted, bool per_frame);

struct Momentum {
  double rate = 1e-3;
  double momentum = 0.9;
};

struct Adam {
  double rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
};

// These update `parameter` and their own state in place.
Operator momentum(Name parameter, Name gradient, Name velocity, const Momentum& settings);
Operator adam(Name parameter, Name gradient, Name mean, Name square, const Adam& settings);

}  // namespace millstream::ops
