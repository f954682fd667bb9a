#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "millstream/model/network.hpp"

namespace millstream {
namespace detail {

struct CheckpointMember {
  std::string name;
  std::string contents;
  Tensor values;  ///< If not empty, these follow the contents, and have not been copied into them yet.
};

}  // namespace detail

/// Named members in a gzipped tar file: a network's parameters as PaddlePaddle v2 stores them, and
/// whatever else a model needs to stand alone.
///
///     Checkpoint checkpoint(network);
///     checkpoint.set("notes.txt", "first try");
///     checkpoint.save("run/latest.tar.gz");
class Checkpoint {
 public:
  /// Copies the parameters.
  explicit Checkpoint(const Network& network);
  /// The file may be gzipped or not, whatever its name.
  static Checkpoint load(const std::filesystem::path& path);
  /// An older file at `path` stays whole until the new one is.
  void save(const std::filesystem::path& path) const;
  /// What `save` writes. The second needs little more memory than the members, which it frees as it goes.
  std::string bytes() const&;
  std::string bytes() &&;
  /// The file that it was loaded from, if any.
  const std::string& file() const { return file_; }

  /// Adds a member, or replaces the one of that name.
  void set(std::string name, std::string contents);
  /// Adds or replaces the members of one of the network's parameters.
  void set(const Network& network, const Parameter& parameter);
  bool contains(std::string_view name) const;
  /// Throws an Error if there is no such member.
  const std::string& operator[](std::string_view name) const;
  /// Of every member, in order.
  std::vector<std::string> names() const;

  /// As described in the file, where all but a matrix is one row.
  std::vector<Parameter> parameters() const;
  /// Throws an Error unless it holds sound values for this parameter, in this shape.
  Tensor values(const Parameter& parameter) const;

  /// Sets every parameter of `network`. If any is missing or has another shape, it throws an Error that
  /// lists them, and sets none.
  void restore(Network& network) const;

  struct Unmatched {
    std::vector<std::string> missing;  ///< The network's parameters that kept their values.
    std::vector<std::string> unused;   ///< The checkpoint's.
  };
  /// Like `restore`, but only one name needs to match.
  Unmatched restore_matching(Network& network) const;

 private:
  friend class Trainer;

  Checkpoint() = default;
  /// Refers to the network's variables until `copy_values` is called.
  static Checkpoint view_of(const Network& network);
  void refer_to(std::string name, Tensor values);
  void copy_values();

  std::string file_;
  mutable std::vector<detail::CheckpointMember> members_;  // Reading a member of a view copies its values.
};

/// A hash of the values of every parameter. A network and its checkpoint have the same one.
std::uint64_t weights_digest(const Network& network);
std::uint64_t weights_digest(const Checkpoint& checkpoint);

}  // namespace millstream
