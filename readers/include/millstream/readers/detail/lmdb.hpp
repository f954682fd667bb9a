#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace millstream::detail {

/// An LMDB's file, opened to be read from any thread. It takes no lock and writes nothing, so it works on
/// read-only storage, and nobody may write to the database meanwhile. Failures are Errors that name the file.
class Lmdb {
 public:
  explicit Lmdb(std::string file);
  Lmdb(const Lmdb&) = delete;
  Lmdb& operator=(const Lmdb&) = delete;
  ~Lmdb();

  /// Whether `file` has LMDB's magic number, whatever its name.
  static bool starts_like_one(const std::string& file);

  /// One of the few that the process keeps open. It is opened anew if the file has changed.
  static std::shared_ptr<const Lmdb> shared(const std::string& file);

  std::optional<std::string> get(std::string_view key) const;

 private:
  struct Environment;
  void check(int status) const;

  std::string file_;
  std::uint64_t state_;
  std::uint64_t size_ = 0;
  std::unique_ptr<Environment> environment_;
};

}  // namespace millstream::detail
