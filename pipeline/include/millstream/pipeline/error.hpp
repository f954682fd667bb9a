#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace millstream {

/// Where a sample came from. `file` is valid for as long as the batch that gave it, or until the run
/// that gave it moves on.
struct Origin {
  std::string_view file;
  std::uint64_t line = 0;  ///< From 1; 0 if the sample is the whole file.
};

/// "train/gt.txt:412"
std::string to_string(Origin origin);

/// A fault in the data or the run. (A wrong argument is a std::invalid_argument instead.)
/// `what()` reads "file:line: stage: cause", without the parts that are not known.
class Error : public std::runtime_error {
 public:
  explicit Error(std::string cause, std::string hint = {});
  Error(Origin origin, std::string stage, std::string cause, std::string hint = {});

  const std::string& file() const noexcept;
  std::uint64_t line() const noexcept;
  const std::string& stage() const noexcept;
  const std::string& cause() const noexcept;
  /// What the user might do about it; may be empty.
  const std::string& hint() const noexcept;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;  // Shared, because copying an exception must not throw.
};

/// A fault that a sample met but did not cause, such as a lack of descriptors or a storage that does not
/// answer. It is never skipped.
class RunFault : public Error {
 public:
  using Error::Error;
};

namespace detail {

/// Whether `failure`, or an exception nested in it, is a RunFault or a lack of memory or descriptors.
bool is_run_fault(const std::exception_ptr& failure);
/// For a handler that would pass over what it has caught.
inline void rethrow_if_run_fault() {
  if (is_run_fault(std::current_exception())) throw;
}

/// Throws "<name>: <what the errno `code` says>", as a RunFault if memory or descriptors have run out.
[[noreturn]] void throw_system_error(std::string_view name, int code);

/// The exception being handled, as an Error that names `origin` and `stage` unless it already names
/// its own. The original is nested inside.
std::exception_ptr blame(Origin origin, const std::string& stage);

/// Spells out each control character, as \t or \x1b, since a label or a file's name may hold a tab, a line
/// break or a terminal's escape code.
std::string one_line(std::string_view text);

/// Throws std::invalid_argument unless `condition` holds.
inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

}  // namespace detail
}  // namespace millstream
