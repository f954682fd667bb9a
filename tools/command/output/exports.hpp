#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "millstream/pipeline/batch.hpp"
#include "millstream/pipeline/detail/folder_lock.hpp"
#include "millstream/readers/example.hpp"
#include "millstream/readers/image.hpp"

// Where `read` puts what it has read. With an empty path, each export does nothing.
namespace millstream::command {

using Pictures = std::vector<Example<Image, std::string>>;

/// Whether it has a column of 8-bit images.
bool has_pictures(const Batch& batch);
/// Adds them, up to `most` in all, each with its text or label, or else where it came from.
void add_pictures(const Batch& batch, std::size_t most, Pictures& pictures);

/// A .npy file for each array of each batch, and sources.txt with a line for each sample.
class NpyExport {
 public:
  /// Goes on from the batch that `bookmark` stands after, if it is of this folder. Otherwise the folder must
  /// hold no such files.
  NpyExport(std::filesystem::path folder, const std::string& bookmark);
  void add(const Batch& batch);
  /// A line that says how far the export has come, or nothing if there is none.
  std::string bookmark() const;

 private:
  std::filesystem::path folder_;
  std::uint64_t folder_key_ = 0;
  std::optional<detail::FolderLock> lock_;
  std::optional<detail::Descriptor> sources_;
  std::uint64_t batches_ = 0;
  std::uint64_t source_bytes_ = 0;
};

/// A picture of the first images, each above its caption.
class SheetExport {
 public:
  SheetExport(std::string path, std::string font);
  void add(const Batch& batch);
  void save();

 private:
  std::string path_;
  std::string font_;
  Pictures samples_;
};

}  // namespace millstream::command
