#include "millstream/datasets/ocr.hpp"

#include <utility>
#include <vector>

#include "caching.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/readers/decode_image.hpp"

namespace millstream {
namespace {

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

Reader<Batch> from_grey(const Reader<Word>& words, const LabelDictionary& dictionary,
                        const OcrBatchOptions& options) {
  const auto encode = [dictionary](Word&& word) {
    return EncodedWord{std::move(word.input), dictionary.encode(word.label), std::move(word.label)};
  };
  return words | resize(options.image) | detail::cache_as_asked(options.cache) |
         map({"encode_label", detail::version_of(dictionary.text())}, encode) | batch(options.batch_size) |
         prefetch(options.device);
}

}  // namespace

Reader<Batch> ocr_batches(const Reader<Example<File, std::string>>& words, const LabelDictionary& dictionary,
                          const OcrBatchOptions& options) {
  return from_grey(words | shuffle(options.shuffle) | decode_image({.color = Color::gray, .exact = true}),
                   dictionary, options);
}

Reader<Batch> ocr_batches(const Reader<Word>& words, const LabelDictionary& dictionary,
                          const OcrBatchOptions& options) {
  const auto to_grey = [](Image image) { return converted(std::move(image), Color::gray); };
  return from_grey(
      detail::map_input(words | shuffle(options.shuffle), {"grey", detail::version_of()}, to_grey),
      dictionary, options);
}

}  // namespace millstream
