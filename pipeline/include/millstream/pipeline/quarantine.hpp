#pragma once

#include <functional>
#include <string>

#include "millstream/pipeline/error.hpp"

namespace millstream {

/// An `on_skip` that adds each error to the file at `path` as a line, unless that line is there already.
/// The file is made when the first sample is skipped. Runs may share the result.
///
///     batches.open({.on_error = OnError::skip, .on_skip = quarantine("skipped.txt")})
std::function<void(const Error&)> quarantine(std::string path);

}  // namespace millstream
