#include "millstream/datasets/word_vectors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/readers/detail/line_reader.hpp"
#include "millstream/readers/npy.hpp"
#include "squad/glove.hpp"
#include "squad/lexicon.hpp"

namespace millstream {
namespace {

Tensor vector_table(std::vector<float> values, std::size_t dimensions) {
  const Shape shape{static_cast<std::int64_t>(values.size() / dimensions),
                    static_cast<std::int64_t>(dimensions)};
  return Tensor::from(std::move(values), shape);
}

/// Adds the file's rows to `values`, and returns their width.
std::size_t load_vectors(const std::filesystem::path& path, std::size_t words, std::vector<float>& values) {
  const Tensor table = load_npy(path);
  const Shape& shape = table.shape();
  if (table.dtype() != DType::float32 || shape.size() != 2 || std::cmp_not_equal(shape[0], words) ||
      shape[1] == 0) {
    throw Error({path.native()}, {},
                fmt::format("it is {} {}, but must be float32 with a row for each of {} words",
                            to_string(table.dtype()), to_string(shape), words),
                "prepare the data again");
  }
  if (!std::ranges::all_of(table.values<float>(), [](float value) { return std::isfinite(value); }))
    throw Error({path.native()}, {}, "a value is not finite");
  values.insert(values.end(), table.values<float>().begin(), table.values<float>().end());
  return shape[1];
}

std::vector<std::string> all_lines(detail::LineReader reader) {
  std::vector<std::string> lines;
  while (const auto line = reader.next()) lines.emplace_back(*line);
  return lines;
}

}  // namespace

struct WordVectors::Contents {
  std::vector<std::string> vocabulary;
  detail::Lexicon spare;
  Tensor table;
  std::unordered_map<std::string, std::int32_t> ids;
};

WordVectors::WordVectors(std::vector<std::string> vocabulary, std::vector<std::string> spare,
                         const Tensor& table) {
  detail::require(table.dtype() == DType::float32 && table.shape().size() == 2 && table.size() > 0 &&
                      std::cmp_equal(table.shape()[0], vocabulary.size() + spare.size()) &&
                      std::ssize(vocabulary) > end_of_sentence,
                  "the word vectors must be float32, with a row for each word");
  Contents contents{std::move(vocabulary), detail::Lexicon(std::move(spare)), table};
  for (std::int32_t id = 0; id < std::ssize(contents.vocabulary); ++id)
    contents.ids.emplace(contents.vocabulary[id], id);
  contents_ = std::make_shared<const Contents>(std::move(contents));
}

WordVectors WordVectors::from_glove(const std::string& path, const std::vector<std::string>& words,
                                    std::size_t spare) {
  detail::GloveLines glove = detail::read_glove(path, words, spare);
  const auto width = static_cast<std::ptrdiff_t>(glove.dimensions);
  const detail::Lexicon lexicon(glove.words);
  std::vector<std::string> vocabulary{"<UNK>", "<SOS>", "<EOS>", "<PAD>"};
  std::vector<float> values((vocabulary.size() + words.size()) * width);
  for (const std::string& word : words) {
    if (const auto place = lexicon.closest(word))
      std::copy_n(glove.values.begin() + *place * width, width,
                  values.begin() + std::ssize(vocabulary) * width);
    vocabulary.push_back(word);
  }
  glove.words.resize(std::min(spare, glove.words.size()));
  values.insert(values.end(), glove.values.begin(), glove.values.begin() + std::ssize(glove.words) * width);
  return {std::move(vocabulary), std::move(glove.words), vector_table(std::move(values), width)};
}

WordVectors WordVectors::with_glove(const std::string& path, const std::vector<std::string>& words) const {
  std::vector<std::string> unseen = words;
  std::erase_if(unseen, [this](const std::string& word) { return contents_->ids.contains(word); });
  if (!spare().empty()) unseen.push_back(spare().front());
  detail::GloveLines glove = detail::read_glove(path, unseen, 0);

  const std::size_t width = table().shape()[1];
  const auto refuse = [&path](const std::string& cause) {
    throw Error({path}, {}, cause, "give the file that the training data was prepared with");
  };
  if (glove.dimensions != width)
    refuse(fmt::format("its vectors have {} dimensions, and the model's {}", glove.dimensions, width));
  const auto own = table().values<float>().first(vocabulary().size() * width);
  const auto witness = spare().empty() ? glove.words.end() : std::ranges::find(glove.words, spare().front());
  if (witness != glove.words.end() &&
      !std::ranges::equal(std::span(glove.values).subspan((witness - glove.words.begin()) * width, width),
                          table().values<float>().subspan(own.size(), width),
                          [](float a, float b) { return std::abs(a - b) < 1e-3; }))
    refuse(fmt::format("its vector for '{}' is not the model's", *witness));

  glove.values.insert(glove.values.begin(), own.begin(), own.end());
  return {vocabulary(), std::move(glove.words), vector_table(std::move(glove.values), width)};
}

WordVectors WordVectors::load(const std::filesystem::path& folder) {
  std::vector<std::string> vocabulary = detail::load_word_lines(folder / vocabulary_file);
  if (std::ssize(vocabulary) <= end_of_sentence)
    throw Error({(folder / vocabulary_file).native()}, {},
                "a vocabulary starts with <UNK>, <SOS>, <EOS> and <PAD>");
  std::vector<float> values;
  const std::size_t width = load_vectors(folder / embeddings_file, vocabulary.size(), values);
  std::vector<std::string> spare;
  if (detail::kind_of(folder / spare_words_file) != FileKind::absent)
    spare = detail::load_word_lines(folder / spare_words_file);
  if (!spare.empty() && load_vectors(folder / spare_vectors_file, spare.size(), values) != width)
    throw Error({(folder / spare_vectors_file).native()}, {},
                fmt::format("its rows are not as long as those of {}", embeddings_file));
  return {std::move(vocabulary), std::move(spare), vector_table(std::move(values), width)};
}

void WordVectors::save(const std::filesystem::path& folder) const {
  const std::int64_t width = table().shape()[1];
  const auto rows = [&](std::int64_t first, std::int64_t count) {
    return Tensor({owner_of(table()), table().values<float>().data() + first * width}, DType::float32,
                  {count, width});
  };
  save_npy(folder / embeddings_file, rows(0, std::ssize(vocabulary())));
  save_npy(folder / spare_vectors_file, rows(std::ssize(vocabulary()), std::ssize(spare())));
  detail::replace_file(folder / spare_words_file, detail::word_lines(spare()));
  detail::replace_file(folder / vocabulary_file, detail::word_lines(vocabulary()));
}

std::int32_t WordVectors::id(const std::string& word) const {
  if (const auto found = contents_->ids.find(word); found != contents_->ids.end()) return found->second;
  const auto place = contents_->spare.closest(word);
  return place ? static_cast<std::int32_t>(vocabulary().size()) + *place : unknown;
}

const std::vector<std::string>& WordVectors::vocabulary() const { return contents_->vocabulary; }
const std::vector<std::string>& WordVectors::spare() const { return contents_->spare.words(); }
const Tensor& WordVectors::table() const { return contents_->table; }

std::string detail::word_lines(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text.append(word).append(1, '\n');
  return text;
}

std::vector<std::string> detail::parse_word_lines(std::string_view text) {
  return all_lines(LineReader::of_text(text, {}));
}
std::vector<std::string> detail::load_word_lines(const std::filesystem::path& path) {
  return all_lines(LineReader(path));
}

}  // namespace millstream
