#include "millstream/datasets/imitate.hpp"

#include <unicode/uchar.h>

#include <algorithm>
#include <map>

#include "millstream/pipeline/error.hpp"
#include "millstream/pipeline/random.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream {
namespace {

/// The labels as one sequence of grapheme clusters, so that no mark is parted from its letter.
class Imitator {
 public:
  explicit Imitator(const std::vector<std::string>& labels) {
    std::map<std::u32string, std::size_t, std::less<>> numbers;
    for (const std::string& label : labels) {
      const std::u32string symbols = detail::symbols_of(label);
      if (symbols.empty()) continue;
      starts_.push_back(text_.size());
      for (const std::u32string_view cluster : detail::graphemes_of(symbols)) {
        const auto [place, is_new] = numbers.try_emplace(std::u32string(cluster), clusters_.size());
        if (is_new) add_cluster(cluster);
        clusters_[place->second].places.push_back(text_.size());
        text_.push_back(place->second);
      }
      longest_ = std::max(longest_, text_.size() - starts_.back());
      text_.push_back(end);
    }
    detail::require(!starts_.empty(), "imitate: there is no label");
  }

  std::string make_up(Random& random) const {
    // The chances of jumping to another label after a symbol, and of putting another symbol in its place.
    const double kind = random.uniform();
    const double jumps = kind < 0.25 ? 0 : random.uniform(0.2, 1);
    const double swaps = kind < 0.85 ? 0.02 : 0.6;
    std::string text;
    std::size_t at = any_of(starts_, random);
    for (std::size_t length = 0; text_[at] != end && length < longest_; ++length, ++at) {
      const Cluster& cluster = clusters_[text_[at]];
      const bool swap = random.uniform() < (cluster.category == U_DECIMAL_DIGIT_NUMBER ? 0.5 : swaps);
      text += swap ? clusters_[any_of(kinds_.at(cluster.kind), random)].text : cluster.text;
      if (random.uniform() < (cluster.category == U_SPACE_SEPARATOR ? 0.7 : jumps))
        at = any_of(cluster.places, random);
    }
    return std::string(detail::trim(text));
  }

 private:
  /// Symbols of one category and one block of Unicode can stand in for each other.
  using Kind = std::pair<int, UBlockCode>;
  struct Cluster {
    std::string text;
    int category;
    Kind kind;
    std::vector<std::size_t> places;
  };
  static constexpr std::size_t end = SIZE_MAX;

  static std::size_t any_of(const std::vector<std::size_t>& all, Random& random) {
    return all[random.below(all.size())];
  }

  void add_cluster(std::u32string_view cluster) {
    const auto first = static_cast<UChar32>(cluster.front());
    const int category = u_getIntPropertyValue(first, UCHAR_GENERAL_CATEGORY);
    const Kind kind{category, ublock_getCode(first)};
    kinds_[kind].push_back(clusters_.size());
    clusters_.push_back({detail::to_utf8(cluster), category, kind});
  }

  std::vector<Cluster> clusters_;
  std::map<Kind, std::vector<std::size_t>> kinds_;
  std::vector<std::size_t> text_;
  std::vector<std::size_t> starts_;
  std::size_t longest_ = 0;
};

}  // namespace

std::vector<std::string> imitate(const std::vector<std::string>& labels, std::size_t count) {
  const Imitator imitator(labels);
  Random random({0});
  std::vector<std::string> texts(count);
  for (std::string& text : texts) text = imitator.make_up(random);
  return texts;
}

}  // namespace millstream
