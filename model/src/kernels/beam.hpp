#pragma once

#include <cmath>
#include <cstdint>

#include "lanes.hpp"

// One call per sample. A path is a row of its step's scores.
namespace millstream::kernels {

/// Each sample's slots hold its paths, and then -1.
struct Beam {
  MILLSTREAM_SHARED bool holds(Index sample, Index path) const {
    for (Index k = 0; k < width; ++k) {
      if (slots[sample * width + k] == path) return path >= 0;
    }
    return false;
  }

  const std::int32_t* slots;
  Index width;
};

struct Prune {
  const float* scores;
  const std::int32_t* offsets;
  const std::int32_t* parents;  // If not null, a path needs its parent to be in `before`.
  Beam before;
  std::int32_t* kept;
  Index width;

  MILLSTREAM_SHARED void operator()(Index sample) const {
    std::int32_t* best = kept + sample * width;
    Index count = 0;
    for (std::int32_t path = offsets[sample]; path < offsets[sample + 1]; ++path) {
      if (parents != nullptr && !before.holds(sample, parents[path])) continue;
      Index k = count;
      for (; k > 0 && scores[best[k - 1]] < scores[path]; --k) {
        if (k < width) best[k] = best[k - 1];
      }
      if (k < width) best[k] = path;
      count = least(count + 1, width);
    }
    for (; count < width; ++count) best[count] = -1;
  }
};

/// One step of the search, as the loss sees it.
struct Contest {
  /// Visits the gold path and its rivals, each once.
  template <class Visit>
  MILLSTREAM_SHARED void for_each(Index sample, const Visit& visit) const {
    visit(gold[sample]);
    for (Index k = 0; k < kept.width; ++k) {
      const Index path = kept.slots[sample * kept.width + k];
      if (path >= 0 && path != gold[sample]) visit(path);
    }
  }

  Index step;
  const float* scores;
  Beam kept;
  const std::int32_t* gold;
  std::int32_t* deciding;  // The step that gives each sample's loss, so far as is known.
};

/// Runs for each step in turn.
struct BeamLoss {
  Contest contest;
  bool is_last;
  float* loss;

  MILLSTREAM_SHARED void operator()(Index sample) const {
    if (contest.step > 0 && contest.deciding[sample] != contest.step) return;
    const float* scores = contest.scores;
    const Index gold = contest.gold[sample];
    float high = scores[gold];
    contest.for_each(sample, [&](Index path) { high = high < scores[path] ? scores[path] : high; });
    float sum = 0;
    contest.for_each(sample, [&](Index path) { sum += std::exp(scores[path] - high); });
    loss[sample] = std::log(sum) + (high - scores[gold]);
    const bool goes_on = !is_last && contest.kept.holds(sample, gold);
    contest.deciding[sample] = static_cast<std::int32_t>(contest.step + (goes_on ? 1 : 0));
  }
};

/// `dscores` starts at zero.
struct BeamLossGradient {
  Contest contest;
  const float* loss;
  const float* dloss;
  float* dscores;

  MILLSTREAM_SHARED void operator()(Index sample) const {
    if (contest.deciding[sample] != contest.step) return;
    const Index gold = contest.gold[sample];
    contest.for_each(sample, [&](Index path) {
      const float chance = std::exp(contest.scores[path] - contest.scores[gold] - loss[sample]);
      dscores[path] = dloss[sample] * (chance - (path == gold ? 1.0F : 0.0F));
    });
  }
};

}  // namespace millstream::kernels
