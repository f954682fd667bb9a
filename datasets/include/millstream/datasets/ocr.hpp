#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millstream/pipeline/batch.hpp"
#include "millstream/readers/decode_image.hpp"
#include "millstream/readers/distort.hpp"
#include "millstream/readers/file.hpp"
#include "millstream/readers/label_dictionary.hpp"
#include "millstream/readers/rendered_words.hpp"
#include "millstream/readers/resize.hpp"

namespace millstream {

/// How `ocr_batches` decodes files.
inline constexpr DecodeOptions ocr_decoding{.color = Color::gray, .exact = true};

/// A line is read at once if it is at most this many times as wide as it is high.
inline constexpr int widest_line = 64;

/// The width of an image once it is scaled to the height `scaled`. So that lines can share a batch with no
/// padding, it is rounded to one of eight steps in each doubling, and to a multiple of 4. It is about half
/// the height at least. A width over `widest_line` heights is not rounded so.
std::int64_t line_width(std::int64_t width, std::int64_t height, int scaled);

/// Every `line_width` at that height, up to `widest_line` heights, in rising order.
std::vector<std::size_t> line_widths(int height);

/// The ids of a typed label, in the order in which its symbols show from the left.
std::vector<std::int32_t> encode_for_display(const LabelDictionary& dictionary, std::string_view label);
/// The typed text of such ids.
std::string decode_from_display(const LabelDictionary& dictionary, std::span<const std::int32_t> ids);

/// The grey image that a recogniser sees: stretched to `size` or, if that has no width, scaled to its height
/// and the `line_width`.
Image resized_for_ocr(Image image, const ResizeOptions& size);

struct OcrBatchOptions {
  /// With a height and no width, each image keeps its aspect, and a batch holds lines of one `line_width`.
  ResizeOptions image = {.width = 173, .height = 46};
  std::size_t batch_size = 16;
  /// The size of the shuffle buffer; 1 keeps the order, except that lines are batched by their width.
  std::size_t shuffle = 1;
  Device device;
  /// If set, the resized images are cached: in that folder or, if it is empty, in memory.
  std::optional<std::string> cache;
  /// Applied after resizing and caching. Lines that keep their aspect also get up to a quarter wider or
  /// narrower.
  std::optional<DistortOptions> augment;
  /// Words to mix in among files: `rendered_weight` for each file, for as long as both last.
  std::optional<RenderOptions> rendered;
  double rendered_weight = 1;
  /// Labels are as they are typed, and `encode_for_display` gives their ids, as CTC needs. Otherwise the ids
  /// are in the labels' own order.
  bool bidi = false;
};

/// The ready-made reader for word images. Training, evaluation and prediction all go through it, so
/// they see the same pixels. Its columns:
///
///     image  uint8 [rows, height, width, 1], grey and resized
///     label  int32, ragged: the label's ids
///     text   uint8, ragged: the label as it was given, which ids cannot restore if one is <unk>
///     whole  uint8, ragged, only with lines: the pixels of one that "image" has squeezed to `widest_line`
Reader<Batch> ocr_batches(const Reader<Example<File, std::string>>& words, const LabelDictionary& dictionary,
                          const OcrBatchOptions& options = {});
Reader<Batch> ocr_batches(const Reader<Example<Image, std::string>>& words, const LabelDictionary& dictionary,
                          const OcrBatchOptions& options = {});

}  // namespace millstream
