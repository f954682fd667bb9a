#include "sample.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <valarray>

#include "lists.hpp"
#include "millstream/datasets/ocr.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/readers/bidi.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream::command {
namespace {

constexpr std::size_t most_sampled_labels = 20'000;
constexpr std::size_t most_sampled_images = 1000;

/// The mean level of the top and bottom rows, which are mostly ground.
double ground_of(const Image& line) {
  const double top = std::accumulate(line.pixels.begin(), line.pixels.begin() + line.width, 0.0);
  return std::accumulate(line.pixels.end() - line.width, line.pixels.end(), top) / (2.0 * line.width);
}

double mean_level_of(const Image& line) {
  return std::accumulate(line.pixels.begin(), line.pixels.end(), 0.0) / static_cast<double>(line.bytes());
}

/// Finds how much the symbols at one end of the labels tell of the ink at one end of the images.
class EndsAgreement {
 public:
  void add(char32_t symbol, const Image& line, int left) {
    const double ground = ground_of(line);
    std::valarray<double> ink(cells);
    for (int y = 0; y < line.height; ++y) {
      for (int x = 0; x < width; ++x)
        ink[y / 4 * (width / 4) + x / 4] += std::abs(line.pixels[y * line.width + left + x] - ground);
    }
    ink /= ink.sum() + 1;
    by_symbol_[symbol].add(ink);
    all_.add(ink);
  }

  /// The sum of squares between the symbols, as in an analysis of variance.
  double strength() const {
    double sum = -all_.square();
    for (const auto& [symbol, group] : by_symbol_) sum += group.square();
    return sum;
  }

  static constexpr int width = ListSample::height / 2;

 private:
  static constexpr int cells = width / 4 * ListSample::height / 4;
  struct Group {
    void add(const std::valarray<double>& ink) {
      sum += ink;
      ++count;
    }
    double square() const { return (sum * sum).sum() / std::max(count, 1); }

    std::valarray<double> sum = std::valarray<double>(cells);
    int count = 0;
  };

  std::map<char32_t, Group> by_symbol_;
  Group all_;
};

}  // namespace

ListSample::ListSample(const std::vector<std::string>& lists, const Common& common) {
  const OpenOptions skipping{
      .threads = common.threads, .on_error = OnError::skip, .max_skipped = 1, .on_skip = [](const Error&) {}};
  std::vector<Example<File, std::string>> kept;
  Random random({0});
  for (const std::string& list : lists) {
    expect_rereadable(list);
    expect_label_list(list);
    for (auto& entry : label_list(list, common.list).open(skipping)) {
      // A reservoir that is also in random order.
      const std::uint64_t place = random.below(++count);
      if (kept.size() < most_sampled_labels) {
        kept.push_back(std::move(entry));
        std::swap(kept[place], kept.back());
      } else if (place < kept.size()) {
        kept[place] = std::move(entry);
      }
    }
  }
  for (const auto& entry : kept) labels.push_back(entry.label);
  kept.resize(std::min(kept.size(), most_sampled_images));
  const auto load = [](const Example<File, std::string>& entry) {
    return Example<Image, std::string>{
        resized_for_ocr(load_image(entry.input, ocr_decoding), {.height = height}), entry.label};
  };
  for (auto& line : (items(std::move(kept)) | map({"sample", {}, Blocking::sometimes}, load)).open(skipping))
    lines.push_back(std::move(line));
}

double ListSample::mean_width() const {
  double sum = 0;
  for (const auto& line : lines) sum += std::min(line.input.width, widest_line * height);
  return lines.empty() ? height : sum / static_cast<double>(lines.size());
}

double ListSample::least_columns_per_symbol() const {
  std::vector<double> columns;
  columns.reserve(lines.size());
  for (const auto& [image, label] : lines)
    columns.push_back(image.width /
                      static_cast<double>(std::max<std::size_t>(detail::symbols_of(label).size(), 1)));
  std::ranges::sort(columns);
  return columns.empty() ? height : columns[columns.size() / 20];
}

bool ListSample::is_of_scenes() const {
  const auto is_light = [](const auto& line) { return mean_level_of(line.input) > ground_of(line.input); };
  return std::ranges::count_if(lines, is_light) * 8 > std::ssize(lines);
}

bool ListSample::is_in_display_order() const {
  std::array<EndsAgreement, 2> as_displayed;
  std::array<EndsAgreement, 2> as_typed;
  int compared = 0;
  for (const auto& [image, label] : lines) {
    const std::u32string given = detail::symbols_of(label);
    const std::u32string reordered = detail::symbols_of(in_display_order(label));
    if (given == reordered) continue;
    ++compared;
    const int right = image.width - EndsAgreement::width;
    as_displayed[0].add(given.front(), image, 0);
    as_displayed[1].add(given.back(), image, right);
    as_typed[0].add(reordered.front(), image, 0);
    as_typed[1].add(reordered.back(), image, right);
  }
  return compared >= 100 && as_displayed[0].strength() + as_displayed[1].strength() >
                                1.5 * (as_typed[0].strength() + as_typed[1].strength());
}

}  // namespace millstream::command
