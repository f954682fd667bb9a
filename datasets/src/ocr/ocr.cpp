#include "millstream/datasets/ocr.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "millstream/pipeline.hpp"
#include "millstream/readers/bidi.hpp"
#include "ocr/caching.hpp"

namespace millstream {
namespace {

using ListedImage = Example<File, std::string>;
using Word = Example<Image, std::string>;

struct EncodedWord {
  std::size_t bytes() const { return image.bytes() + detail::bytes_of(ids) + text.size(); }

  Image image;
  std::vector<std::int32_t> ids;
  std::string text;
};

void columns(const EncodedWord& word, Columns& out) {
  columns(word.image, out);
  out.ragged("label", word.ids);
  out.ragged("text", word.text);
}

struct EncodedLine {
  std::size_t bytes() const { return word.bytes() + whole.size(); }
  std::size_t width() const { return word.image.width; }

  EncodedWord word;
  std::vector<std::uint8_t> whole;
};

void columns(const EncodedLine& line, Columns& out) {
  columns(line.word, out);
  out.ragged("whole", line.whole);
}

bool keeps_aspect(const OcrBatchOptions& options) {
  if (options.image.width != 0 || options.image.shorter_side != 0) return false;
  detail::require(4 <= options.image.height && options.image.height <= 256,
                  "ocr_batches: the height of lines must lie between 4 and 256");
  return true;
}

/// Rendered words are mixed in as files with no name, and drawn afterwards. So the work is all in maps, which
/// a rank does only for its share, and which resuming does not repeat, unless lines are batched by width.
Reader<Word> among_rendered(const Reader<ListedImage>& files, const RenderOptions& rendered,
                            const OcrBatchOptions& options) {
  const detail::WordPainter painter(rendered);
  const auto blanks = indexed(rendered.count, [](std::int64_t) { return ListedImage(); }, painter.source);
  const auto load = [](const File& file) {
    return file.path.empty() ? Image() : load_image(file, ocr_decoding);
  };
  const auto scale = [size = options.image](Image&& image) {
    return image.pixels.empty() ? Image() : resized_for_ocr(std::move(image), size);
  };
  const auto render = [draw = painter.draw, size = options.image, bidi = options.bidi](Word&& word,
                                                                                       Random& random) {
    if (!word.input.pixels.empty()) return std::move(word);
    Word drawn = draw(random);
    if (!bidi) drawn.label = in_display_order(drawn.label);
    return Word{resized_for_ocr(std::move(drawn.input), size), std::move(drawn.label)};
  };
  const auto images =
      detail::map_input(mix({files, blanks}, {1, options.rendered_weight}),
                        {"decode_image", detail::decode_version(ocr_decoding), Blocking::sometimes}, load);
  const StageOptions resize{"resize", detail::settings_of(options.image)};
  const std::string twin = detail::settings_with_other_antialias(options.image, detail::settings_of);
  return Reader<Word>(detail::with_planned(node_of(images), node_of(detail::map_input(images, resize, scale)),
                                           resize, false, twin)) |
         detail::cache_as_asked(options.cache) | map({"render", detail::version_of()}, render);
}

Reader<Word> at_their_size(const Reader<Word>& grey, const OcrBatchOptions& options) {
  const auto scale = [size = options.image](Image&& image) {
    return resized_for_ocr(std::move(image), size);
  };
  return (keeps_aspect(options)
              ? detail::map_input(grey, {"resize", detail::settings_of(options.image)}, scale)
              : grey | resize(options.image)) |
         detail::cache_as_asked(options.cache);
}

Word at_random_width(Word&& word, Random& random) {
  const int height = word.input.height;
  const std::int64_t wanted = std::min<std::int64_t>(
      std::llround(word.input.width * random.uniform(0.8, 1.25)), std::int64_t{widest_line} * height);
  const auto width = static_cast<int>(line_width(wanted, height, height));
  return {resized(std::move(word.input), {.width = width, .height = height}), std::move(word.label)};
}

EncodedLine within_widest(EncodedWord&& word) {
  const ResizeOptions widest{.width = widest_line * word.image.height, .height = word.image.height};
  if (word.image.width <= widest.width) return {std::move(word)};
  std::vector<std::uint8_t> whole = word.image.pixels;
  word.image = resized(std::move(word.image), widest);
  return {std::move(word), std::move(whole)};
}

Reader<Batch> by_width(const Reader<EncodedWord>& words, const OcrBatchOptions& options) {
  const Reader<Batch> batches =
      words | map({"squeeze", detail::version_of()}, &within_widest) |
      bucket(options.batch_size, &EncodedLine::width, {line_widths(options.image.height)});
  // A pass would otherwise end with the short batches of the rarest widths, and leave its mark on batch norm.
  return options.shuffle > 1 ? batches | shuffle(128) : batches;
}

Reader<Batch> in_batches(Reader<Word> words, const LabelDictionary& dictionary,
                         const OcrBatchOptions& options) {
  const bool lines = keeps_aspect(options);
  if (options.augment && lines) words = words | map({"random_width", detail::version_of()}, &at_random_width);
  if (options.augment) words = words | random_distort(*options.augment);

  const auto encode = [dictionary, bidi = options.bidi](Word&& word) {
    return EncodedWord{std::move(word.input),
                       bidi ? encode_for_display(dictionary, word.label) : dictionary.encode(word.label),
                       std::move(word.label)};
  };
  // Without right-to-left symbols the setting changes no id, and stored positions do not hold it.
  const std::string symbols = dictionary.text();
  const std::string version = options.bidi && has_right_to_left(symbols) ? detail::version_of(symbols, "bidi")
                                                                         : detail::version_of(symbols);
  const auto encoded = words | map({"encode_label", version}, encode);
  return (lines ? by_width(encoded, options) : encoded | batch(options.batch_size)) |
         prefetch(options.device);
}

}  // namespace

Reader<Batch> ocr_batches(const Reader<Example<File, std::string>>& words, const LabelDictionary& dictionary,
                          const OcrBatchOptions& options) {
  const Reader<ListedImage> files = words | shuffle(options.shuffle);
  return in_batches(options.rendered ? among_rendered(files, *options.rendered, options)
                                     : at_their_size(files | decode_image(ocr_decoding), options),
                    dictionary, options);
}

Reader<Batch> ocr_batches(const Reader<Word>& words, const LabelDictionary& dictionary,
                          const OcrBatchOptions& options) {
  detail::require(!options.rendered, "ocr_batches: to add rendered words to images, `mix` the two readers");
  const auto to_grey = [](Image image) { return converted(std::move(image), Color::gray); };
  const auto grey =
      detail::map_input(words | shuffle(options.shuffle), {"grey", detail::version_of()}, to_grey);
  return in_batches(at_their_size(grey, options), dictionary, options);
}

}  // namespace millstream
