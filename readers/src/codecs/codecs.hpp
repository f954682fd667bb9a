#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "millstream/readers/detail/plan.hpp"
#include "millstream/readers/image.hpp"

namespace millstream::detail {

inline constexpr const char* ends_in_header = "the file ends inside its header";
inline constexpr const char* ends_in_pixels = "the file ends inside its pixel data";

Image decode_jpeg(std::string_view bytes, Color color);
/// Carries out the plan for the stored size, and decodes only the region and the scale that it needs.
Image decode_jpeg(std::string_view bytes, Color color, const std::function<Plan(Extent)>& plan_for);

/// No deflate stream holds more than this many bytes for each of its own.
inline constexpr std::size_t best_deflate_ratio = 1032;

/// The fast path, for sound 8-bit files with no palette and no interlacing. It declines all others,
/// and leaves it to `decode_png` to read them or to say what is wrong.
std::optional<Image> decode_plain_png(std::string_view bytes, Color color);
Image decode_png(std::string_view bytes, Color color);
std::string encode_png(const Image& image);

}  // namespace millstream::detail
