#pragma once

#include <string>

#include "millstream/pipeline/source.hpp"
#include "millstream/readers/detail/line_reader.hpp"
#include "millstream/readers/detail/text.hpp"
#include "millstream/readers/text_lines.hpp"

namespace millstream::detail {

/// The slot for the line that `lines` gave last.
inline Slot<std::string> line_slot(Source<std::string>& source, const LineReader& lines,
                                   std::string_view line, const LineOptions& options) {
  return source.slot(lines.origin().line, [&] {
    if (options.check_utf8) check_text(line);
    return std::string(line);
  });
}

}  // namespace millstream::detail
