// How a recogniser turns images into text.

#include <algorithm>
#include <map>
#include <utility>

#include "millstream/readers/detail/text.hpp"
#include "millstream/tasks/ocr.hpp"

namespace millstream {
namespace {

/// The network takes about this many at a time.
constexpr std::size_t pixels_per_run = std::size_t{1} << 17U;

Ocr::Prediction spelt(const CtcReading& reading, const LabelDictionary& dictionary, bool bidi) {
  return {bidi ? decode_from_display(dictionary, reading.ids) : dictionary.decode(reading.ids),
          reading.probability};
}

/// The line in that row, if the batch's image has squeezed it.
std::optional<Image> whole_line(const Batch& batch, std::size_t row) {
  const auto column = std::ranges::find(batch.columns(), "whole", &Column::name);
  if (column == batch.columns().end()) return std::nullopt;
  const auto pixels = column->row<std::uint8_t>(row);
  if (pixels.empty()) return std::nullopt;
  const auto height = static_cast<int>(batch["image"].shape()[1]);
  return Image{static_cast<int>(pixels.size()) / height, height, Color::gray, {pixels.begin(), pixels.end()}};
}

std::vector<std::uint8_t> columns_of(const Image& line, std::int64_t left, std::int64_t right) {
  std::vector<std::uint8_t> pixels;
  for (auto row = line.pixels.begin(); row != line.pixels.end(); row += line.width)
    pixels.insert(pixels.end(), row + left, row + right);
  return pixels;
}

/// The middle of the longest run of blanks from the frame `first` up to `end`. A cut there parts no symbol.
std::int64_t widest_gap(const Tensor& logits, std::int64_t first, std::int64_t end) {
  const std::int64_t classes = logits.shape()[2];
  std::int64_t middle = first;
  for (std::int64_t frame = first, run = 0, longest = 0; frame < end; ++frame) {
    const auto values = logits.values<float>().subspan(frame * classes, classes);
    run = std::ranges::max(values) == values.back() ? run + 1 : 0;
    if (run <= longest) continue;
    longest = run;
    middle = frame - run / 2;
  }
  return middle;
}

}  // namespace

std::vector<CtcReading> Ocr::Decoder::read(const Tensor& logits) const {
  return lexicon ? ctc_decode(logits, *lexicon) : ctc_decode(logits, beam);
}

Tensor Ocr::logits_of(std::vector<std::uint8_t> pixels, std::int64_t rows, std::int64_t width) {
  const Column images{Tensor::from(std::move(pixels), {rows, settings_.image.height, width, 1}), "image"};
  return network_.predict(Batch({images}, std::vector<Origin>(rows)), output_);
}

/// Each piece is seen with a margin on both sides, whose frames are not used.
CtcReading Ocr::read_in_pieces(const Image& line) {
  const std::int64_t stride = settings_.architecture.columns_per_frame();
  const std::int64_t total = (line.width - 1) / stride + 1;
  const std::int64_t window = std::max<std::int64_t>(frames(), 16);
  const std::int64_t margin = window / 16;
  CtcReading whole{.probability = 1};
  for (std::int64_t from = 0; from < total;) {
    const std::int64_t first = std::max<std::int64_t>(from - margin, 0);
    const std::int64_t end = std::min(first + window, total);
    const std::int64_t right = std::min<std::int64_t>(end * stride, line.width);
    const Tensor logits = logits_of(columns_of(line, first * stride, right), 1, right - first * stride);
    const std::int64_t to =
        end == total ? total : first + widest_gap(logits, window - 4 * margin, window - margin);

    const std::int64_t classes = logits.shape()[2];
    const auto used = logits.values<float>().subspan((from - first) * classes, (to - from) * classes);
    const CtcReading piece =
        decoder_.read(Tensor::from(std::vector(used.begin(), used.end()), {1, to - from, classes})).front();
    whole.ids.insert(whole.ids.end(), piece.ids.begin(), piece.ids.end());
    whole.probability *= piece.probability;
    from = to;
  }
  return whole;
}

Ocr::Prediction Ocr::predict(Image image) { return predict(std::vector{std::move(image)}).front(); }

std::vector<Ocr::Prediction> Ocr::predict(std::vector<Image> images) {
  std::vector<Prediction> predictions(images.size());
  std::map<int, std::vector<std::size_t>> by_width;
  for (std::size_t place = 0; place < images.size(); ++place) {
    const Image& image = images[place] = resized_for_ocr(std::move(images[place]), settings_.image);
    if (keeps_aspect() && image.width > widest_line * image.height) {
      predictions[place] = spelt(read_in_pieces(image), dictionary_, settings_.bidi);
    } else {
      by_width[image.width].push_back(place);
    }
  }
  for (const auto& [width, places] : by_width) {
    for (auto next = places.begin(); next != places.end();) {
      std::vector<std::uint8_t> pixels;
      auto end = next;
      for (; end != places.end() && pixels.size() < pixels_per_run; ++end)
        pixels.insert(pixels.end(), images[*end].pixels.begin(), images[*end].pixels.end());
      for (const CtcReading& reading : decoder_.read(logits_of(std::move(pixels), end - next, width)))
        predictions[*next++] = spelt(reading, dictionary_, settings_.bidi);
    }
  }
  return predictions;
}

std::vector<Ocr::Prediction> Ocr::predict(const Batch& batch) {
  const Batch host = batch.host();
  std::vector<Prediction> predictions;
  for (const CtcReading& reading : decoder_.read(network_.predict(batch, output_))) {
    const std::optional<Image> whole = whole_line(host, predictions.size());
    predictions.push_back(spelt(whole ? read_in_pieces(*whole) : reading, dictionary_, settings_.bidi));
  }
  return predictions;
}

Evaluator Ocr::evaluator(Judge judge) const {
  return [decoder = decoder_, dictionary = dictionary_, settings = settings_, options = options_,
          logits = output_, judge = std::move(judge)](const Network& network, const Batch& batch) {
    std::optional<Ocr> copy;  // The network's own variables must stay as the batch left them.
    const auto read_whole = [&](const Image& line) {
      if (!copy) Checkpoint(network).restore(copy.emplace(dictionary, settings, options).network());
      copy->decoder_ = decoder;
      return copy->read_in_pieces(line);
    };
    Metrics metrics;
    for (std::size_t row = 0; const CtcReading& reading : decoder.read(network.scope()[logits].read())) {
      const std::optional<Image> whole = whole_line(batch, row);
      const auto text = batch["text"].row<char>(row);
      const std::string label(text.begin(), text.end());
      metrics += judge(spelt(whole ? read_whole(*whole) : reading, dictionary, settings.bidi),
                       dictionary.rules().fold_case ? detail::to_utf8(detail::case_folded(label)) : label,
                       batch.origins()[row++]);
    }
    return metrics;
  };
}

Evaluator Ocr::evaluator() const {
  return evaluator([](const Prediction& prediction, std::string_view label, Origin /*origin*/) {
    return word_scores(prediction.text, label);
  });
}

}  // namespace millstream
