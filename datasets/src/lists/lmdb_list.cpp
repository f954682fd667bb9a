#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "lists/cursor.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/readers/detail/lmdb.hpp"

namespace millstream::detail {
namespace {

/// Sorted. Data sets are often published as a tree of folders, with one database in each leaf. LMDB maps its
/// file, so these are always local.
std::vector<std::string> lmdb_files(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  std::error_code failure;
  if (!fs::is_directory(path, failure))
    return is_lmdb_file(path) ? std::vector{path.native()} : std::vector<std::string>();
  if (fs::exists(path / "data.mdb", failure)) return {path / "data.mdb"};

  std::vector<std::string> files;
  for (fs::directory_iterator entry(path, failure); !failure && entry != fs::directory_iterator();
       entry.increment(failure)) {
    std::error_code ignored;
    // A link is followed only to a database, since it might lead in a circle.
    if (!entry->is_directory(ignored) ||
        (entry->is_symlink(ignored) && !fs::exists(entry->path() / "data.mdb", ignored)))
      continue;
    const std::vector<std::string> below = lmdb_files(entry->path());
    files.insert(files.end(), below.begin(), below.end());
  }
  if (failure) throw Error({path.native()}, {}, failure.message());
  std::ranges::sort(files);
  return files;
}

class LmdbList final : public ListCursor {
 public:
  LmdbList(const std::filesystem::path& path, const LabelListOptions& options)
      : files_(lmdb_files(path)), needs_labels_(options.unlabelled != Unlabelled::keep_all) {
    if (files_.empty())
      throw Error({path.native()}, {}, "there is no data.mdb here",
                  "name a label list, or the folder of an LMDB");
  }

  bool advance() override {
    while (number_ == count_) {
      if (opened_ == files_.size()) return false;
      open(files_[opened_++]);
    }
    ++number_;
    return true;
  }

  ListEntry entry() override {
    path_ = fmt::format("{}/image-{:09}", origin().file, number_);
    const std::string key = fmt::format("label-{:09}", number_);
    std::optional<std::string> label = database_->get(key);
    if (!label && needs_labels_) throw Error("the LMDB has no key " + key);
    label_ = std::move(label).value_or("");
    // Converters that read a list often leave its line ends on the labels.
    label_.erase(label_.find_last_not_of("\r\n") + 1);
    if (!is_text(label_)) throw Error("the label is not UTF-8");
    if (label_.find_first_of("\r\n") != std::string::npos) throw Error("the label holds a line break");
    return {path_, trim(label_)};
  }

  Origin origin() const override { return {files_[opened_ - 1], number_}; }

 private:
  void open(const std::string& file) {
    database_ = Lmdb::shared(file, stat_file(file));
    const std::string count = database_->get("num-samples").value_or("");
    const auto [end, failure] = std::from_chars(count.data(), count.data() + count.size(), count_);
    if (failure != std::errc() || *end != '\0')
      throw Error({file}, {}, "the LMDB's key num-samples is absent, or not a number");
    number_ = 0;

    const auto has_image = [this](std::uint64_t number) {
      return database_->get(fmt::format("image-{:09}", number)).has_value();
    };
    if (has_image(0) || has_image(count_ + 1) || (count_ > 0 && !has_image(count_))) {
      throw Error({file}, {},
                  fmt::format("num-samples is {0}, but the images are not numbered from 1 to {0}", count_));
    }
  }

  std::vector<std::string> files_;
  bool needs_labels_;
  std::size_t opened_ = 0;
  std::shared_ptr<const Lmdb> database_;
  std::uint64_t count_ = 0;
  std::uint64_t number_ = 0;
  std::string path_;
  std::string label_;
};

}  // namespace

bool is_lmdb_file(const std::filesystem::path& path) {
  return path.extension() == ".mdb" || Lmdb::starts_like_one(path);
}

bool holds_lmdb(const std::filesystem::path& path) {
  return !has_scheme(path.native()) && !lmdb_files(path).empty();
}

std::unique_ptr<ListCursor> open_lmdb_list(const std::filesystem::path& path,
                                           const LabelListOptions& options) {
  expect_local(path, "an LMDB, or a folder of them,");
  return std::make_unique<LmdbList>(path, options);
}

}  // namespace millstream::detail
