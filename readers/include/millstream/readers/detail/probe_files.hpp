#pragma once

#include <functional>
#include <optional>
#include <string>

namespace millstream::detail {

/// The probes of a source whose paths `next` gives in turn. They are spread over its first thousand files, so
/// their cost does not grow with the source.
std::string probe_files(const std::function<std::optional<std::string>()>& next);

}  // namespace millstream::detail
