#pragma once

#include <sys/types.h>

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "millstream/pipeline/detail/files.hpp"

namespace millstream::detail {

/// A running program whose standard output is a pipe to us. It has a process group of its own, so that
/// destroying it also kills what it started.
class Child {
 public:
  explicit Child(std::vector<std::string> command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  std::unique_ptr<Descriptor> take_output() { return std::move(output_); }
  /// Waits for it to exit, unless `stop` fires first, and throws an Error if it failed.
  void expect_success(const std::stop_token& stop) const;

 private:
  std::string program_;
  std::unique_ptr<Descriptor> output_;
  pid_t id_ = 0;
};

}  // namespace millstream::detail
