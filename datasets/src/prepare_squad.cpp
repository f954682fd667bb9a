#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "millstream/datasets/gnr.hpp"
#include "millstream/datasets/passage.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/map.hpp"

namespace millstream {
namespace {

/// Removes the samples from number `first` on, and no other file.
void remove_old_samples(const std::filesystem::path& folder, std::uint64_t first) {
  if (!std::filesystem::is_directory(folder)) return;
  std::vector<std::filesystem::path> old;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    std::uint64_t number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number);
    if (number >= first && name == fmt::format("{}.json", number)) old.push_back(entry.path());
  }
  for (const std::filesystem::path& path : old) std::filesystem::remove(path);
}

std::uint64_t write_samples(const Reader<SquadQuestion>& questions, const WordVectors& vectors,
                            Purpose purpose, const std::filesystem::path& folder, const OpenOptions& open) {
  const auto texts = questions | map("featurize", [&](const SquadQuestion& question) {
                       return to_json(featurize(question, vectors, purpose));
                     });
  std::uint64_t count = 0;
  for (const std::string& text : texts.open(open))
    detail::replace_file(folder / fmt::format("{}.json", count++), text, detail::Sync::no);
  return count;
}

}  // namespace

std::vector<std::string> squad_words(const std::vector<Reader<SquadQuestion>>& sets,
                                     const OpenOptions& open) {
  OpenOptions quiet = open;
  quiet.on_skip = [](const Error&) {};
  const auto split = [](const SquadQuestion& question) {
    std::vector<std::string> words;
    for (const std::string* text : {&question.context, &question.question}) {
      Passage passage(*text);
      for (Passage::Word& word : passage.words) words.push_back(std::move(word.form));
    }
    return words;
  };
  std::unordered_map<std::string, std::int64_t> counts;
  for (const Reader<SquadQuestion>& questions : sets) {
    for (const std::vector<std::string>& words : (questions | map("split", split)).open(quiet)) {
      for (const std::string& word : words) ++counts[word];
    }
  }

  std::vector<std::pair<std::int64_t, std::string>> ranked;
  ranked.reserve(counts.size());
  for (const auto& [word, count] : counts) ranked.emplace_back(-count, word);
  std::ranges::sort(ranked);
  std::vector<std::string> words;
  words.reserve(ranked.size());
  for (auto& entry : ranked) words.push_back(std::move(entry.second));
  return words;
}

PreparedSquad prepare_squad(const SquadFiles& files, const std::filesystem::path& folder,
                            const OpenOptions& open) {
  std::vector<Reader<SquadQuestion>> sets{squad_questions(files.train)};
  if (!files.dev.empty()) sets.push_back(squad_questions(files.dev));
  const std::vector<std::string> words = squad_words(sets, open);
  if (words.empty()) throw Error({files.train}, {}, "every question was skipped");
  const WordVectors vectors = WordVectors::from_glove(files.glove, words, files.spare_words);

  PreparedSquad prepared{.words = vectors.vocabulary().size(),
                         .dimensions = static_cast<std::uint64_t>(vectors.table().shape()[1])};
  for (const std::string& word : words) {
    const auto row =
        vectors.table().values<float>().subspan(vectors.id(word) * prepared.dimensions, prepared.dimensions);
    if (std::ranges::all_of(row, [](float value) { return value == 0; })) ++prepared.words_without_vector;
  }

  // Until the vocabulary is back, the folder cannot be mistaken for a whole one.
  std::error_code absent;
  std::filesystem::remove(folder / WordVectors::vocabulary_file, absent);
  prepared.train_samples = write_samples(sets.front(), vectors, Purpose::training, folder / "train", open);
  if (sets.size() > 1)
    prepared.dev_samples = write_samples(sets.back(), vectors, Purpose::testing, folder / "dev", open);
  remove_old_samples(folder / "train", prepared.train_samples);
  remove_old_samples(folder / "dev", prepared.dev_samples);
  vectors.save(folder);
  return prepared;
}

}  // namespace millstream
