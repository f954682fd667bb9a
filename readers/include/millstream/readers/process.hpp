#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "millstream/readers/text_lines.hpp"

namespace millstream {

/// The lines that a program prints, as `text_lines` gives them. `command` is the program, which is looked for
/// in PATH, and its arguments; no shell sees them. It is started for each pass, and killed with its children
/// if the run ends first. If it fails, an Error follows its last line.
///
///     process_lines({"zstd", "-dc", "corpus.txt.zst"})
Reader<std::string> process_lines(const std::vector<std::string>& command, const LineOptions& options = {});

/// The same output, but never inflated, and cut into blocks of `size` bytes; the last may be short.
///
///     process_blocks({"ffmpeg", "-i", "a.mp4", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"}, 640 * 360 * 3)
Reader<std::string> process_blocks(const std::vector<std::string>& command, std::size_t size);

}  // namespace millstream
