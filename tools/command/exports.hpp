#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "millstream/pipeline/batch.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/readers/example.hpp"
#include "millstream/readers/image.hpp"

// Where `read` puts what it has read. With an empty path, each does nothing.
namespace millstream::command {

/// A .npy file for each array of each batch, and sources.txt with a line for each sample.
class NpyExport {
 public:
  explicit NpyExport(std::filesystem::path folder);
  void add(const Batch& batch, std::uint64_t number);

 private:
  std::filesystem::path folder_;
  std::optional<detail::Descriptor> sources_;
};

/// A picture of the first images, each above its text or label, or else where it came from.
class SheetExport {
 public:
  SheetExport(std::string path, std::string font);
  void add(const Batch& batch);
  void save();

 private:
  std::string path_;
  std::string font_;
  std::vector<Example<Image, std::string>> samples_;
};

}  // namespace millstream::command
