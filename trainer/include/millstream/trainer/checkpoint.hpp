#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millstream/model/network.hpp"

namespace millstream {

/// Named members in a gzipped tar file: a network's parameters as PaddlePaddle v2 stores them, and
/// whatever else a model needs to stand alone.
///
///     Checkpoint checkpoint(network);
///     checkpoint.add("notes.txt", "first try");
///     checkpoint.save("run/latest.tar.gz");
class Checkpoint {
 public:
  /// Copies the parameters.
  explicit Checkpoint(const Network& network);
  /// The file may be gzipped or not, whatever its name.
  static Checkpoint load(const std::filesystem::path& path);
  /// An older file at `path` stays whole until the new one is.
  void save(const std::filesystem::path& path) const;

  void add(std::string name, std::string contents);
  bool contains(std::string_view name) const;
  /// Throws an Error if there is no such member.
  const std::string& operator[](std::string_view name) const;

  /// Sets every parameter of `network`. If one is missing or has another shape, it throws an Error and
  /// sets none.
  void restore(Network& network) const;

 private:
  Checkpoint() = default;

  std::string file_;  // For errors.
  std::vector<std::pair<std::string, std::string>> members_;
};

/// A hash of the values of every parameter.
std::uint64_t weights_digest(const Network& network);

}  // namespace millstream
