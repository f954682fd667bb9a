#pragma once

#include <cstddef>
#include <filesystem>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "millstream/command/flags.hpp"
#include "millstream/model/operators.hpp"
#include "millstream/readers/resize.hpp"

// The flags that several verbs have.
namespace millstream::command {

inline constexpr std::size_t shuffle_all = std::numeric_limits<std::size_t>::max();

void add_seed(Flags& flags);
void add_device(Flags& flags, std::string& device);
Flag& add_batch_size(Flags& flags, std::size_t& size);
void add_shuffle(Flags& flags, std::size_t& size);
/// For every verb that runs a reader over the user's data.
void add_input_flags(Flags& flags);
/// For every verb that reads a label list.
void add_list_flags(Flags& flags);
void add_cache(Flags& flags);
void add_profile_files(Flags& flags, ProfileFiles& files);

void add_image_shape(Flags& flags, ResizeOptions& image);
/// The image's shape, and how it is resized.
void add_image(Flags& flags, ResizeOptions& image);
/// Reads WIDTHxHEIGHT. Throws std::invalid_argument, which names the flag, for anything else.
ops::Window parse_size(const char* flag, std::string_view text);
const std::map<std::string, Interpolation>& interpolations();

/// DejaVu Sans, Serif and Sans Mono, where Debian puts them.
std::vector<std::filesystem::path> default_fonts();

}  // namespace millstream::command
