#pragma once

#include <cmath>

#include "lanes.hpp"

// Connectionist temporal classification (Graves et al., 2006), in logarithms. A label of L symbols has
// 2L + 1 states: the odd ones are its symbols, and the even ones the blanks around them.
namespace millstream::kernels {

constexpr float log_zero = -INFINITY;

MILLSTREAM_SHARED inline float log_add(float a, float b) {
  const float high = a < b ? b : a;
  const float low = a < b ? a : b;
  return low == log_zero ? high : high + std::log1p(std::exp(low - high));
}

/// One call per frame: the logarithm of its softmax's denominator.
struct LogNormalizer {
  const float* logits;
  Index classes;
  float* out;

  MILLSTREAM_SHARED void operator()(Index frame) const {
    const float* row = logits + frame * classes;
    float high = row[0];
    for (Index k = 1; k < classes; ++k) high = high < row[k] ? row[k] : high;
    float sum = 0;
    for (Index k = 0; k < classes; ++k) sum += std::exp(row[k] - high);
    out[frame] = high + std::log(sum);
  }
};

struct CtcBatch {
  const float* logits;
  const float* normalizers;
  const std::int32_t* labels;
  const std::int32_t* offsets;
  Index frames;
  Index classes;
  Index most_states;  // Tables of paths are [batch, frames, most_states].

  MILLSTREAM_SHARED Index states(Index sample) const {
    return 2 * Index{offsets[sample + 1] - offsets[sample]} + 1;
  }

  MILLSTREAM_SHARED Index class_of(Index sample, Index state) const {
    return state % 2 == 0 ? classes - 1 : labels[offsets[sample] + state / 2];
  }

  MILLSTREAM_SHARED float log_probability(Index sample, Index frame, Index k) const {
    return logits[(sample * frames + frame) * classes + k] - normalizers[sample * frames + frame];
  }

  /// Each symbol takes a frame, and so does the blank that must part equal neighbours.
  MILLSTREAM_SHARED bool fits(Index sample) const {
    Index needed = offsets[sample + 1] - offsets[sample];
    for (Index i = offsets[sample] + 1; i < offsets[sample + 1]; ++i)
      needed += labels[i] == labels[i - 1] ? 1 : 0;
    return needed <= frames;
  }
};

/// One call per sample. Fills a table with the probability of all paths from the start up to and
/// including each frame and state. Mirrored in both time and label, that gives the paths to the end.
struct CtcPaths {
  CtcBatch batch;
  bool mirrored;
  float* table;

  MILLSTREAM_SHARED void operator()(Index sample) const {
    if (!batch.fits(sample)) return;
    const Index states = batch.states(sample);
    for (Index t = 0; t < batch.frames; ++t) {
      for (Index s = 0; s < states; ++s) fill(sample, t, s);
    }
  }

  /// One state of a frame, from the frame before.
  MILLSTREAM_SHARED void fill(Index sample, Index t, Index s) const {
    float* row = table + (sample * batch.frames + t) * batch.most_states;
    const float start = s < 2 ? 0 : log_zero;
    row[s] = (t == 0 ? start : arriving(row - batch.most_states, sample, s)) +
             batch.log_probability(sample, mirrored ? batch.frames - 1 - t : t, class_of(sample, s));
  }

  MILLSTREAM_SHARED Index class_of(Index sample, Index state) const {
    return batch.class_of(sample, mirrored ? batch.states(sample) - 1 - state : state);
  }

  /// A path stays in a state, moves on by one, or skips the blank between two different symbols.
  MILLSTREAM_SHARED float arriving(const float* before, Index sample, Index s) const {
    float sum = before[s];
    if (s >= 1) sum = log_add(sum, before[s - 1]);
    if (s >= 2 && class_of(sample, s) != class_of(sample, s - 2)) sum = log_add(sum, before[s - 2]);
    return sum;
  }
};

/// One call per sample.
struct CtcLoss {
  CtcBatch batch;
  const float* from_start;
  float* loss;
  float* counted;

  MILLSTREAM_SHARED void operator()(Index sample) const {
    loss[sample] = counted[sample] = 0;
    if (!batch.fits(sample)) return;
    const Index states = batch.states(sample);
    const float* last = from_start + ((sample + 1) * batch.frames - 1) * batch.most_states + states - 1;
    loss[sample] = -(states > 1 ? log_add(last[0], last[-1]) : last[0]);
    counted[sample] = 1;
  }
};

/// A row is one frame of one sample: its softmax, less the share of paths that take each class there.
struct CtcGradient {
  CtcBatch batch;
  const float* from_start;
  const float* to_end;
  const float* loss;
  const float* dloss;
  float scale;
  float* dlogits;

  MILLSTREAM_SHARED void operator()(Index row, Lanes lanes) const {
    const Index sample = row / batch.frames;
    const Index t = row % batch.frames;
    float* out = dlogits + row * batch.classes;
    if (!batch.fits(sample)) {
      lanes.each([&](Index k) { out[k] = 0; });
      return;
    }

    const float weight = dloss[sample] * scale;
    lanes.each([&](Index k) { out[k] = weight * std::exp(batch.log_probability(sample, t, k)); });
    const Index states = batch.states(sample);
    const float* before = from_start + row * batch.most_states;
    const float* after = to_end + (sample * batch.frames + batch.frames - 1 - t) * batch.most_states;
    for (Index s = 0; s < states; ++s) {
      const Index k = batch.class_of(sample, s);
      if (!lanes.has(k)) continue;
      // Both tables include this frame, so it is taken out once.
      const float through = before[s] + after[states - 1 - s] - batch.log_probability(sample, t, k);
      out[k] -= weight * std::exp(through + loss[sample]);
    }
  }
};

}  // namespace millstream::kernels
