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

namespace millstream::command {

/// The size of the shuffle buffer that `--shuffle all` stands for.
inline constexpr std::size_t shuffle_all = std::numeric_limits<std::size_t>::max();

/// Adds `--seed`, which sets `Common::seed`.
void add_seed(Flags& flags);
/// Adds `--device`, which takes `auto`, `cpu` or `cuda`.
void add_device(Flags& flags, std::string& device);
/// Adds `--batch-size`.
Flag& add_batch_size(Flags& flags, std::size_t& size);
/// Adds `--shuffle`. `size` becomes 1 if shuffling is off, and `shuffle_all` for `all`.
void add_shuffle(Flags& flags, std::size_t& size);
/// Adds `--memory`, `--on-error`, `--max-skipped` and `--quarantine`, which `Common::open` applies.
void add_input_flags(Flags& flags);
/// Adds `--encoding`. `files` tells the help what it is the encoding of, such as "the table".
Flag& add_encoding(Flags& flags, std::string& encoding, const char* files);
/// Adds `--list-format`, `--image-root` and `--encoding`, which set `Common::list`.
void add_list_flags(Flags& flags);
/// Adds `--cache`, which sets `Common::cache`.
void add_cache(Flags& flags);
/// Adds `--html` and `--trace`.
void add_profile_files(Flags& flags, ProfileFiles& files);

/// Adds `--image-shape`, which sets the width and the height of `image`.
void add_image_shape(Flags& flags, ResizeOptions& image);
/// Adds `--image-shape`, `--interpolation` and `--antialias`.
void add_image(Flags& flags, ResizeOptions& image);
/// Parses a width and a height such as `224x224`, each from 1 to 16,384. For any other text, it throws a
/// `std::invalid_argument` that names `flag`.
ops::Window parse_size(const char* flag, std::string_view text);
/// The choices of `--interpolation`, by name.
const std::map<std::string, Interpolation>& interpolations();

/// The files of DejaVu Sans, Serif and Sans Mono, in the Python package or else where Debian puts them.
std::vector<std::filesystem::path> default_fonts();

}  // namespace millstream::command
