#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace millstream {

/// The file and line that a sample came from.
struct Origin {
  /// The file's path, or the name of a source that reads no file. A view from Batch::origins is valid for as
  /// long as the batch lives, and a view from Run::origin until the run moves to the next sample.
  std::string_view file;
  std::uint64_t line = 0;  ///< The line or the sample's number, from 1; 0 if the sample is a whole file.
};

/// The origin as errors show it, such as `train/gt.txt:412`.
std::string to_string(Origin origin);

/// The exception for a fault in the data or in a run. A wrong argument throws `std::invalid_argument`
/// instead.
///
/// `what()` reads `file:line: stage: cause`, without the parts that are unknown. If a function of yours threw
/// inside a stage, the original exception is nested in the Error, and `std::rethrow_if_nested` throws it.
class Error : public std::runtime_error {
 public:
  /// Makes an error with no origin. If a stage throws it, the run adds the sample's origin and the stage's
  /// name.
  explicit Error(std::string cause, std::string hint = {});
  /// Makes an error that names the sample's origin and the stage itself.
  Error(Origin origin, std::string stage, std::string cause, std::string hint = {});

  /// The file that the failed sample came from, or empty if that is unknown.
  const std::string& file() const noexcept;
  /// The failed sample's line in its file, from 1; or 0 if the line is unknown or the sample is a whole file.
  std::uint64_t line() const noexcept;
  /// The name of the stage that failed, or empty if that is unknown.
  const std::string& stage() const noexcept;
  /// What went wrong, without the origin and the stage.
  const std::string& cause() const noexcept;
  /// What the user might do about the error. The hint may be empty, and is not part of `what()`.
  const std::string& hint() const noexcept;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;  // Shared, because copying an exception must not throw.
};

/// An Error that a sample met but did not cause, such as a lack of file descriptors or a storage that does
/// not answer. A RunFault always ends the run, even with OnError::skip.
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
