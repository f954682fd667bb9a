#pragma once

#include <functional>
#include <string>

#include "millstream/pipeline/error.hpp"

namespace millstream {

/// Makes a callback for OpenOptions::on_skip that appends each error to the local file at `path` as one line,
/// unless the file has that line already. The file is created when the first sample is skipped. Several runs
/// may share the callback, also at once.
///
///     batches.open({.on_error = OnError::skip, .on_skip = quarantine("skipped.txt")})
std::function<void(const Error&)> quarantine(std::string path);

}  // namespace millstream
