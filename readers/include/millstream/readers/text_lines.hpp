#pragma once

#include <filesystem>
#include <string>

#include "millstream/pipeline/reader.hpp"

namespace millstream {

/// The options of `text_lines` and `process_lines`.
struct LineOptions {
  /// The text that ends a line. By default, LF, CRLF and CR all end one.
  std::string separator;
  /// Makes a line that is not UTF-8, or that holds a NUL, a bad sample. This catches UTF-16 and binary files.
  bool check_utf8 = true;
};

/// A source that streams the lines of a plain or gzip file, without their line ends or a byte order mark.
/// Blank lines are kept, and so is a last line with no end. A line of over 16 MiB is an `Error`, and so is a
/// file that changes during the run.
///
///     text_lines("clicks.tsv.gz") | skip(1) | shuffle(100'000) | map(parse)
Reader<std::string> text_lines(const std::filesystem::path& path, const LineOptions& options = {});

}  // namespace millstream
