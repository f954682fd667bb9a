#pragma once

#include <exception>
#include <memory>
#include <utility>
#include <vector>

#include "millstream/pipeline/map.hpp"
#include "millstream/pipeline/prefetch.hpp"
#include "millstream/pipeline/sequence.hpp"
#include "table/table_file.hpp"

namespace millstream::detail {

template <class Part>
class MappedRows {
 public:
  std::size_t bytes() const { return part.bytes(); }

  Part part;
  Notes notes{.group = true};
};

/// Makes a Part of each block of rows, on all cores, by calling `add(part, cells, number of the row)` for
/// each row. That must leave the part as it was if it throws. The consumer then meets the row as a bad
/// sample.
template <class Part, class Add>
Reader<Part> map_rows(const TableFile& table, std::uint64_t most_rows, const std::string& stage,
                      const Add& add) {
  const auto map_block = [&table, stage, add](const TextRows& block) {
    MappedRows<Part> mapped;
    Cells cells;
    for (std::size_t row = 0; row < block.size(); ++row) {
      try {
        cells.split(block.text(row), table.layout());
        add(mapped.part, cells, block.first() + row);
        ++mapped.notes.rows;
      } catch (const Error&) {
        mapped.notes.skipped.push_back(blame({table.path(), block.line(row)}, stage));
      }
    }
    return mapped;
  };
  const auto report = [](Input<MappedRows<Part>> input) -> Sequence<Part> {
    while (auto slot = co_await input) {
      MappedRows<Part>& mapped = slot->get();
      if (!mapped.notes.skipped.empty() && !context_of(input).skipping)
        std::rethrow_exception(mapped.notes.skipped.front());
      Tag tag{.id = slot->tag.id, .notes = std::make_shared<const Notes>(std::move(mapped.notes))};
      co_yield Slot<Part>(std::move(tag), std::move(mapped.part));
    }
  };
  // The file is read, and the consumer may write, on threads that compete with the workers for the cores.
  return sequence("report_rows", report, table.blocks(most_rows) | prefetch(64) | map(stage, map_block)) |
         prefetch(64);
}

}  // namespace millstream::detail
