#pragma once

#include <fmt/format.h>

#include <string_view>

#include "millstream/pipeline/error.hpp"

namespace millstream::detail {

inline constexpr const char* ends_in_header = "the file ends inside its header";
inline constexpr const char* ends_in_pixels = "the file ends inside its pixel data";
inline constexpr const char* conversion_hint = "convert the image to PNG";

/// For sound files of a kind that we do not decode, named in the plural.
inline Error unsupported(std::string_view files) {
  return Error(fmt::format("{} are not supported", files), conversion_hint);
}

}  // namespace millstream::detail
