#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "millstream/pipeline/storage.hpp"

namespace millstream::detail {

/// An LMDB's file, opened to be read from any thread. It takes no lock and writes nothing, so it works on
/// read-only storage, and nobody may write to the database meanwhile. Failures are Errors that name the file.
class Lmdb {
 public:
  Lmdb(std::string file, const FileStatus& status);
  Lmdb(const Lmdb&) = delete;
  Lmdb& operator=(const Lmdb&) = delete;
  ~Lmdb();

  /// Whether `file` has LMDB's magic number, whatever its name.
  static bool starts_like_one(const std::string& file);

  /// One of the few that the process keeps open. It is opened anew if the file's present status is another.
  static std::shared_ptr<const Lmdb> shared(const std::string& file, const FileStatus& status);

  std::optional<std::string> get(std::string_view key) const;

 private:
  struct Environment;
  void check(int status) const;

  std::string file_;
  std::uint64_t state_;
  std::uint64_t size_;
  std::unique_ptr<Environment> environment_;
};

// A record has a path that goes on past its LMDB's file, as "train/data.mdb/image-000000001" does. No storage
// has anything at such a path, so these two are for the paths that were found absent.

/// The record's value, or nothing if the path does not lead into an LMDB. A missing key is an Error.
std::optional<std::string> read_lmdb_record(const std::string& path);
/// The status of the file that the path goes on past, if there is one.
FileStatus stat_lmdb_of(const std::string& path);

}  // namespace millstream::detail
