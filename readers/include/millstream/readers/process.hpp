#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "millstream/readers/text_lines.hpp"

namespace millstream {

/// A source of the lines that a program prints, plain or gzip, split as `text_lines` splits them. `command`
/// is the program, which is looked for in `PATH`, and its arguments; no shell sees them. The program is
/// started for each pass, and killed with its children if the run ends first. If it fails, an `Error` follows
/// its last line.
///
///     process_lines({"zstd", "-dc", "corpus.txt.zst"})
Reader<std::string> process_lines(const std::vector<std::string>& command, const LineOptions& options = {});

/// A source of a program's raw output, in blocks of `size` bytes, up to 1 GiB; the last block may be short.
/// `command` is the program and its arguments, which no shell sees. The program is started for each pass, and
/// killed with its children if the run ends first. If it fails, an `Error` follows its last block.
///
///     process_blocks({"ffmpeg", "-i", "a.mp4", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"}, 640 * 360 * 3)
Reader<std::string> process_blocks(const std::vector<std::string>& command, std::size_t size);

}  // namespace millstream
