#include "millstream/model/ctc_decode.hpp"

// GCC 12 takes the lanes that its own AVX-512 intrinsics leave undefined for uninitialised variables.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <Eigen/Core>
#pragma GCC diagnostic pop

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "millstream/pipeline/error.hpp"

namespace millstream {
namespace {

using ClassIds = std::vector<std::int32_t>;

/// One sample's probabilities, by frame and class. Doubles reach down to 1e-308, so these searches need no
/// logarithms: a reading less likely than that is none.
class Posteriors {
 public:
  Posteriors(const float* logits, std::int64_t frames, std::int64_t classes)
      : frames(frames), blank(static_cast<std::int32_t>(classes - 1)), values_(classes, frames) {
    for (std::int64_t t = 0; t < frames; ++t) {
      const auto given = Eigen::ArrayXf::Map(logits + t * classes, classes);
      auto frame = values_.col(t);
      frame = given.cast<double>() - given.maxCoeff();
      frame = frame.exp();  // Apart from the cast, which would keep it from using vectors.
      frame /= frame.sum();
    }
  }

  std::span<const double> operator[](std::int64_t frame) const {
    return {values_.col(frame).data(), static_cast<std::size_t>(values_.rows())};
  }

  std::int64_t frames;
  std::int32_t blank;

 private:
  Eigen::ArrayXXd values_;  // Eigen's roundings depend on alignment, which is fixed in its own arrays.
};

/// The probability that the frames so far spell a text, by how the path ends.
struct Paths {
  double total() const { return in_blank + in_symbol; }
  /// A symbol can follow its like only after a blank.
  double open_to(std::int32_t next, std::int32_t last) const { return next == last ? in_blank : total(); }

  double in_blank = 0;
  double in_symbol = 0;
};

/// A text with its paths after 0, 1, 2... frames.
struct Spelling {
  static Spelling empty(const Posteriors& y) {
    Spelling spelling{.paths = {{.in_blank = 1}}, .last = y.blank, .as_start = 1};
    for (std::int64_t t = 0; t < y.frames; ++t)
      spelling.paths.push_back({spelling.paths[t].in_blank * y[t][y.blank]});
    return spelling;
  }

  Spelling then(std::int32_t next, const Posteriors& y) const {
    Spelling longer{.paths = std::vector<Paths>(paths.size()), .last = next};
    for (std::int64_t t = 0; t < y.frames; ++t) {
      const double entering = paths[t].open_to(next, last) * y[t][next];
      longer.paths[t + 1] = {longer.paths[t].total() * y[t][y.blank],
                             longer.paths[t].in_symbol * y[t][next] + entering};
      longer.as_start += entering;
    }
    return longer;
  }

  double as_whole() const { return paths.back().total(); }

  std::vector<Paths> paths;
  std::int32_t last = 0;
  double as_start = 0;  ///< The probability of all texts that start with this one.
};

CtcReading with_probability(ClassIds ids, const Posteriors& y) {
  Spelling spelling = Spelling::empty(y);
  for (const std::int32_t id : ids) spelling = spelling.then(id, y);
  return {std::move(ids), spelling.as_whole()};
}

ClassIds best_path(const Posteriors& y) {
  ClassIds ids;
  std::int32_t previous = y.blank;
  for (std::int64_t t = 0; t < y.frames; ++t) {
    const auto frame = y[t];
    const auto best = static_cast<std::int32_t>(std::ranges::max_element(frame) - frame.begin());
    if (best != previous && best != y.blank) ids.push_back(best);
    previous = best;
  }
  return ids;
}

ClassIds best_in_beam(const Posteriors& y, int width) {
  using Entry = std::pair<ClassIds, Paths>;
  std::vector<Entry> beam{{{}, {.in_blank = 1}}};
  ClassIds symbols(y.blank);
  std::iota(symbols.begin(), symbols.end(), 0);
  // Only a frame's likeliest symbols start new texts, or a Chinese dictionary would make thousands.
  const std::span likeliest = std::span(symbols).first(std::min(y.blank, width + 1));
  for (std::int64_t t = 0; t < y.frames; ++t) {
    const auto frame = y[t];
    std::ranges::partial_sort(symbols, symbols.begin() + std::ssize(likeliest), {},
                              [frame](std::int32_t id) { return std::pair(-frame[id], id); });
    std::map<ClassIds, Paths> next;
    for (const auto& [ids, paths] : beam) {
      const std::int32_t last = ids.empty() ? y.blank : ids.back();
      next[ids].in_blank += paths.total() * frame[y.blank];
      next[ids].in_symbol += paths.in_symbol * frame[last];
      for (const std::int32_t symbol : likeliest) {
        ClassIds longer = ids;
        longer.push_back(symbol);
        next[std::move(longer)].in_symbol += paths.open_to(symbol, last) * frame[symbol];
      }
    }
    beam.assign(next.begin(), next.end());
    std::ranges::sort(beam, [](const Entry& a, const Entry& b) {
      return a.second.total() != b.second.total() ? a.second.total() > b.second.total() : a.first < b.first;
    });
    beam.resize(std::min<std::size_t>(beam.size(), width));
  }
  return beam.front().first;
}

/// Sorted words form a tree of shared starts. No word is likelier than its start, so taking the likeliest
/// start first, the search is over when that is less likely than the best word.
CtcReading best_word(const Posteriors& y, std::span<const ClassIds> lexicon) {
  struct Branch {
    Spelling start;
    std::size_t length;
    std::span<const ClassIds> words;
  };
  std::multimap<double, Branch, std::greater<>> open{{1, {Spelling::empty(y), 0, lexicon}}};
  CtcReading best;
  while (!open.empty() && open.begin()->first > best.probability) {
    const Branch branch = std::move(open.extract(open.begin()).mapped());
    for (auto word = branch.words.begin(); word != branch.words.end();) {
      if (word->size() == branch.length) {
        if (branch.start.as_whole() > best.probability) best = {*word, branch.start.as_whole()};
        ++word;
        continue;
      }
      const std::int32_t next = (*word)[branch.length];
      detail::require(0 <= next && next < y.blank, "ctc_decode: a word has an id that is no symbol's");
      const auto end = std::partition_point(word, branch.words.end(),
                                            [&](const ClassIds& ids) { return ids[branch.length] == next; });
      Spelling longer = branch.start.then(next, y);
      const double bound = longer.as_start;
      if (bound > best.probability)
        open.emplace(bound, Branch{std::move(longer), branch.length + 1, {word, end}});
      word = end;
    }
  }
  return best;
}

template <class Read>
std::vector<CtcReading> read_each(const Tensor& logits, const Read& read) {
  const Shape& shape = logits.shape();
  detail::require(shape.size() == 3 && shape[2] > 0, "ctc_decode: logits must be [batch, frames, classes]");
  const std::span values = logits.values<float>();
  std::vector<CtcReading> readings(shape[0]);
  for (std::int64_t row = 0; row < shape[0]; ++row) {
    const auto sample = values.subspan(row * shape[1] * shape[2], shape[1] * shape[2]);
    // A network that has diverged reads nothing.
    if (std::ranges::all_of(sample, [](float logit) { return std::isfinite(logit); }))
      readings[row] = read(Posteriors(sample.data(), shape[1], shape[2]));
  }
  return readings;
}

}  // namespace

std::vector<CtcReading> ctc_decode(const Tensor& logits, int beam) {
  detail::require(1 <= beam && beam <= 1000, "ctc_decode: the beam must lie between 1 and 1000");
  return read_each(logits, [beam](const Posteriors& y) {
    return with_probability(beam == 1 ? best_path(y) : best_in_beam(y, beam), y);
  });
}

std::vector<CtcReading> ctc_decode(const Tensor& logits, std::span<const ClassIds> words) {
  detail::require(std::ranges::is_sorted(words), "ctc_decode: the words must be sorted");
  return read_each(logits, [words](const Posteriors& y) { return best_word(y, words); });
}

}  // namespace millstream
