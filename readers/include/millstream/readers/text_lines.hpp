#pragma once

#include <filesystem>
#include <string>

#include "millstream/pipeline/reader.hpp"

namespace millstream {

struct LineOptions {
  /// What ends a line. If it is empty, LF, CRLF and CR all do.
  std::string separator;
  /// A line that is not UTF-8, or holds a NUL, is a failed sample. That catches UTF-16 and binary files.
  bool check_utf8 = true;
};

/// Streams the lines of a plain or gzip file, without their ends or a byte order mark. Blank lines are kept,
/// and so is a last line with no end. A line over 16 MiB is an Error, as is a file that changes meanwhile.
///
///     text_lines("clicks.tsv.gz") | skip(1) | shuffle(100'000) | map(parse)
Reader<std::string> text_lines(const std::filesystem::path& path, const LineOptions& options = {});

}  // namespace millstream
