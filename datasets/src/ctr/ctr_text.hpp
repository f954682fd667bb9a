#pragma once

#include <string>
#include <string_view>

#include "millstream/datasets/ctr.hpp"
#include "millstream/pipeline/detail/row_blocks.hpp"

// What the two formats of click-through data have in common.
namespace millstream::detail {

/// Also if it holds only separators, as a spreadsheet's empty row does.
bool is_blank(std::string_view line);

/// Most lines of a prepared file fit in it.
using CtrLine = ShortVector<char, 88>;

/// A prepared file.
struct CtrFile {
  SourceOptions source_options() const;
  RowSource rows() const;
  CtrSample parse(std::string_view line) const;

  std::string path;
  CtrDimensions dimensions;
  Clicks clicks;
};

/// Adds the line that `ctr_lines` would read the sample from, with its end.
void append_line(const CtrSample& sample, Clicks clicks, std::string& lines);

/// In quotes for a message, and cut if it is long.
std::string excerpt(std::string_view text);

}  // namespace millstream::detail
