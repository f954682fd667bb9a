#include "millstream/datasets/ocr.hpp"

#include <utility>
#include <vector>

#include "millstream/pipeline.hpp"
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

/// Rendered words are mixed in as files with no name, and drawn afterwards. So the work is all in maps, which
/// a rank does only for its share, and which resuming does not repeat.
Reader<Word> among_rendered(const Reader<ListedImage>& files, const RenderOptions& rendered,
                            const OcrBatchOptions& options) {
  const detail::WordPainter painter(rendered);
  const auto blanks = indexed(rendered.count, [](std::int64_t) { return ListedImage(); }, painter.source);
  const auto load = [](const File& file) {
    return file.path.empty() ? Image() : load_image(file, ocr_decoding);
  };
  const auto scale = [size = options.image](Image&& image) {
    return image.pixels.empty() ? Image() : resized(std::move(image), size);
  };
  const auto render = [draw = painter.draw, size = options.image](Word&& word, Random& random) {
    if (!word.input.pixels.empty()) return std::move(word);
    Word drawn = draw(random);
    return Word{resized(std::move(drawn.input), size), std::move(drawn.label)};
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

Reader<Word> at_one_size(const Reader<Word>& grey, const OcrBatchOptions& options) {
  return grey | resize(options.image) | detail::cache_as_asked(options.cache);
}

Reader<Batch> in_batches(Reader<Word> words, const LabelDictionary& dictionary,
                         const OcrBatchOptions& options) {
  if (options.augment) words = words | random_distort(*options.augment);

  const auto encode = [dictionary](Word&& word) {
    return EncodedWord{std::move(word.input), dictionary.encode(word.label), std::move(word.label)};
  };
  return words | map({"encode_label", detail::version_of(dictionary.text())}, encode) |
         batch(options.batch_size) | prefetch(options.device);
}

}  // namespace

Reader<Batch> ocr_batches(const Reader<Example<File, std::string>>& words, const LabelDictionary& dictionary,
                          const OcrBatchOptions& options) {
  const Reader<ListedImage> files = words | shuffle(options.shuffle);
  return in_batches(options.rendered ? among_rendered(files, *options.rendered, options)
                                     : at_one_size(files | decode_image(ocr_decoding), options),
                    dictionary, options);
}

Reader<Batch> ocr_batches(const Reader<Word>& words, const LabelDictionary& dictionary,
                          const OcrBatchOptions& options) {
  detail::require(!options.rendered, "ocr_batches: to add rendered words to images, `mix` the two readers");
  const auto to_grey = [](Image image) { return converted(std::move(image), Color::gray); };
  const auto grey =
      detail::map_input(words | shuffle(options.shuffle), {"grey", detail::version_of()}, to_grey);
  return in_batches(at_one_size(grey, options), dictionary, options);
}

}  // namespace millstream
