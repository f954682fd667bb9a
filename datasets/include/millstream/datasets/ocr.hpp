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

/// The options with which `ocr_batches` decodes files. Use them to get the pixels that a recogniser saw in
/// training.
inline constexpr DecodeOptions ocr_decoding{.color = Color::gray, .exact = true};

/// The largest ratio of width to height that a line of text has in a batch. `ocr_batches` squeezes a longer
/// line to this ratio, and keeps its full width in the column `whole`.
inline constexpr int widest_line = 64;

/// Returns the width that an image of `width` by `height` pixels gets when it is scaled to the height
/// `scaled`. The result is at least about half of `scaled`.
///
/// So that lines can share a batch without padding, the width is rounded to one of eight steps in each
/// doubling, and to a multiple of 4. A width above `widest_line * scaled` is not rounded to a step.
std::int64_t line_width(std::int64_t width, std::int64_t height, int scaled);

/// Returns, in rising order, every width up to `widest_line * height` that `line_width` can give when it
/// scales to `height`.
std::vector<std::size_t> line_widths(int height);

/// Encodes a label that is in typed (logical) order as ids in display order, from left to right, which is
/// what CTC needs. For a label without right-to-left text, the result equals `dictionary.encode(label)`.
std::vector<std::int32_t> encode_for_display(const LabelDictionary& dictionary, std::string_view label);
/// Decodes ids that are in display order, as a recogniser predicts them, to text in typed (logical) order.
std::string decode_from_display(const LabelDictionary& dictionary, std::span<const std::int32_t> ids);

/// Returns the grey image that a recogniser sees. The image is resized as `size` says or, if `size.width` is
/// 0, scaled to `size.height` and its `line_width`. Throws an Error if such a line would exceed 2^28 pixels.
Image resized_for_ocr(Image image, const ResizeOptions& size);

/// Options for `ocr_batches`.
struct OcrBatchOptions {
  /// The size to which images are resized. With a width of 0 and a height from 4 to 256, each image keeps its
  /// aspect ratio, and a batch holds only lines of one `line_width`.
  ResizeOptions image = {.width = 173, .height = 46};
  std::size_t batch_size = 16;
  /// The number of samples in the shuffle buffer. 1 keeps their order, except that lines which keep their
  /// aspect ratio are still grouped by width.
  std::size_t shuffle = 1;
  /// Where the batches are delivered; by default, the CPU.
  Device device;
  /// A folder in which to cache the resized images, or an empty string to cache them in memory. By default
  /// there is no cache.
  std::optional<std::string> cache;
  /// Random distortions, which come after resizing and caching, and so differ in each pass. A line that keeps
  /// its aspect ratio is also stretched to between 0.8 and 1.25 times its width.
  std::optional<DistortOptions> augment;
  /// Rendered words to mix in among the image files, afresh in each pass.
  std::optional<RenderOptions> rendered;
  /// How many rendered words are drawn for each image file, on average, for as long as both kinds last.
  double rendered_weight = 1;
  /// Says that labels are in typed (logical) order, so that they are encoded with `encode_for_display`, as
  /// CTC needs for right-to-left scripts. Otherwise the ids keep the order of the label.
  bool bidi = false;
};

/// Turns image files and their texts into batches for a text recogniser: it shuffles, decodes, resizes,
/// encodes the labels and batches. The command's training, evaluation and prediction all use this reader, so
/// they see the same pixels.
///
///     ocr_batches(label_list("gt.txt"), dictionary, {.image = {.height = 32}, .shuffle = 10'000})
///
/// The batches have these columns:
/// - `image`: uint8 [rows, height, width, 1], the grey, resized images.
/// - `label`: ragged int32, the label's ids.
/// - `text`: ragged uint8, the label as it was given, since an id of `<unk>` cannot be decoded back.
/// - `whole`: ragged uint8, only when lines keep their aspect ratio. If a line was squeezed to
///   `widest_line`, this has its pixels at full width. For other lines it is empty.
Reader<Batch> ocr_batches(const Reader<Example<File, std::string>>& words, const LabelDictionary& dictionary,
                          const OcrBatchOptions& options = {});
/// Turns decoded images and their texts, such as those of `rendered_words`, into batches for a text
/// recogniser. The batches have the columns `image`, `label`, `text` and `whole`, as in the overload for
/// files. Throws `std::invalid_argument` if `options.rendered` is set; `mix` the two readers instead.
Reader<Batch> ocr_batches(const Reader<Example<Image, std::string>>& words, const LabelDictionary& dictionary,
                          const OcrBatchOptions& options = {});

}  // namespace millstream
