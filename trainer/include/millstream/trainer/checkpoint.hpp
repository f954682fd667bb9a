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

/// A model in a file, or on its way to one. A checkpoint is a list of named members, which are saved as a
/// gzipped tar file. The members are a network's parameters, as PaddlePaddle v2 stores them, and whatever
/// else the model needs in order to stand alone.
///
///     Checkpoint checkpoint(network);
///     checkpoint.set("notes.txt", "first try");
///     checkpoint.save("run/latest.tar.gz");
class Checkpoint {
 public:
  /// Copies a network's parameters. To be able to resume training, call `Trainer::checkpoint` instead.
  explicit Checkpoint(const Network& network);
  /// Reads a checkpoint of Millstream or of PaddlePaddle v2. The file may be gzipped or not, whatever its
  /// name. Throws an Error if it is damaged, is not a checkpoint or has a newer format.
  static Checkpoint load(const std::filesystem::path& path);
  /// Writes the checkpoint atomically: an older file at `path` stays whole until the new file is complete.
  void save(const std::filesystem::path& path) const;
  /// Returns the bytes that `save` would write.
  std::string bytes() const&;
  /// Returns the bytes that `save` would write, and frees the members as it goes, so that it needs little
  /// extra memory.
  std::string bytes() &&;
  /// The path that the checkpoint was loaded from, or an empty string.
  const std::string& file() const { return file_; }

  /// Adds a member, or replaces the member of that name.
  void set(std::string name, std::string contents);
  /// Copies one of a network's parameters into the checkpoint, in place of any parameter of that name.
  void set(const Network& network, const Parameter& parameter);
  /// Whether there is a member of that name.
  bool contains(std::string_view name) const;
  /// Returns a member's contents. Throws an Error if there is no such member.
  const std::string& operator[](std::string_view name) const;
  /// The names of all members, in the order in which they are stored.
  std::vector<std::string> names() const;

  /// The parameters, as the file describes them. The file gives any parameter that is not a matrix the shape
  /// of a single row.
  std::vector<Parameter> parameters() const;
  /// Returns a parameter's values. Throws an Error if they are missing, damaged or of another shape.
  Tensor values(const Parameter& parameter) const;

  /// Sets every parameter of `network` from the checkpoint. If any is missing or has another shape, this
  /// throws an Error that lists them, and sets none.
  void restore(Network& network) const;

  /// The names of the parameters that `restore_matching` found on one side only.
  struct Unmatched {
    std::vector<std::string> missing;  ///< The network's parameters that the checkpoint lacks.
    std::vector<std::string> unused;   ///< The checkpoint's parameters that the network lacks.
  };
  /// Sets the parameters of `network` that the checkpoint has by name, as for fine-tuning, and leaves the
  /// others as they are. Throws an Error and sets none if no name matches, or if a name matches and its shape
  /// does not.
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

/// A hash of the values of all a network's parameters. It equals the digest of the network's checkpoint.
std::uint64_t weights_digest(const Network& network);

/// A hash of the values of all a checkpoint's parameters. It equals the digest of the network that they came
/// from.
std::uint64_t weights_digest(const Checkpoint& checkpoint);

}  // namespace millstream
