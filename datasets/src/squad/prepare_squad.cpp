#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "millstream/datasets/detail/passage.hpp"
#include "millstream/datasets/gnr.hpp"
#include "millstream/pipeline/detail/folder_lock.hpp"
#include "millstream/pipeline/map.hpp"

namespace millstream {
namespace {

constexpr const char* preparation_mark = "prepared.txt";

/// The files that are named as samples from number `first` on.
std::vector<std::filesystem::path> numbered_samples(const std::filesystem::path& folder,
                                                    std::uint64_t first = 0) {
  std::vector<std::filesystem::path> samples;
  std::error_code absent;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder, absent)) {
    const std::string name = entry.path().filename();
    std::uint64_t number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number);
    if (number >= first && name == fmt::format("{}.json", number)) samples.push_back(entry.path());
  }
  return samples;
}

void remove_old_samples(const std::filesystem::path& folder, std::uint64_t first) {
  for (const std::filesystem::path& path : numbered_samples(folder, first)) std::filesystem::remove(path);
}

/// Only what an earlier preparation wrote may be replaced.
void expect_nothing_to_lose(const SquadFiles& files, const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> targets = numbered_samples(folder / "train");
  std::ranges::move(numbered_samples(folder / "dev"), std::back_inserter(targets));
  for (const char* name : {WordVectors::vocabulary_file, WordVectors::embeddings_file,
                           WordVectors::spare_words_file, WordVectors::spare_vectors_file}) {
    if (std::filesystem::exists(folder / name)) targets.push_back(folder / name);
  }
  if (!targets.empty() && !std::filesystem::exists(folder / preparation_mark))
    throw Error(targets.back().native() + " already exists, and is not from an earlier preparation",
                "choose another folder");
  std::error_code absent;
  for (const std::filesystem::path& target : targets) {
    for (const std::string& input : {files.train, files.dev, files.glove}) {
      if (std::filesystem::equivalent(target, input, absent))
        throw Error({input}, {}, "the output would replace an input");
    }
  }
}

std::uint64_t write_samples(const Reader<SquadQuestion>& questions, const WordVectors& vectors,
                            detail::Purpose purpose, const std::filesystem::path& folder,
                            const OpenOptions& open) {
  const auto texts = questions | map("featurize", [&](const SquadQuestion& question) {
                       return detail::to_json(detail::featurize(question, vectors, purpose));
                     });
  std::uint64_t count = 0;
  for (const std::string& text : texts.open(open))
    detail::replace_file(folder / fmt::format("{}.json", count++), text, detail::Sync::no);
  return count;
}

std::uint64_t count_repairs(const std::vector<Reader<SquadQuestion>>& sets, OpenOptions open) {
  open.on_skip = [](const Error&) {};
  std::uint64_t count = 0;
  for (const Reader<SquadQuestion>& questions : sets) {
    for (const SquadQuestion& question : questions.open(open)) count += question.repaired_answers;
  }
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
      detail::Passage passage(*text);
      for (detail::Passage::Word& word : passage.words) words.push_back(std::move(word.form));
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
                            const SquadOptions& options, const OpenOptions& open) {
  detail::FolderLock lock(folder);
  expect_nothing_to_lose(files, folder);
  std::vector<Reader<SquadQuestion>> sets{squad_questions(files.train)};
  if (!files.dev.empty()) sets.push_back(squad_questions(files.dev));
  const std::vector<std::string> words = squad_words(sets, open);
  if (words.empty()) throw Error({files.train}, {}, "every question was skipped");
  const WordVectors vectors = WordVectors::from_glove(files.glove, words, options.spare_words);

  PreparedSquad prepared{.words = vectors.vocabulary().size(),
                         .dimensions = static_cast<std::uint64_t>(vectors.table().shape()[1]),
                         .repaired_answers = count_repairs(sets, open)};
  for (const std::string& word : words) {
    const auto row =
        vectors.table().values<float>().subspan(vectors.id(word) * prepared.dimensions, prepared.dimensions);
    if (std::ranges::all_of(row, [](float value) { return value == 0; })) ++prepared.words_without_vector;
  }

  lock.claim();
  detail::replace_file(folder / preparation_mark,
                       "Millstream prepared the samples and word vectors here, and may replace them.\n");
  // Until the vocabulary is back, the folder cannot be mistaken for a whole one.
  std::error_code absent;
  std::filesystem::remove(folder / WordVectors::vocabulary_file, absent);
  prepared.train_samples =
      write_samples(sets.front(), vectors, detail::Purpose::training, folder / "train", open);
  if (sets.size() > 1)
    prepared.dev_samples =
        write_samples(sets.back(), vectors, detail::Purpose::testing, folder / "dev", open);
  remove_old_samples(folder / "train", prepared.train_samples);
  remove_old_samples(folder / "dev", prepared.dev_samples);
  lock.claim();
  vectors.save(folder);
  return prepared;
}

}  // namespace millstream
