#include "millstream/pipeline/detail/row_table.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "millstream/pipeline/detail/slab.hpp"

namespace millstream::detail {
namespace {

std::size_t bytes_in_batch(const TableColumn& column) {
  return size_of(column.shape) * size_of(column.dtype);
}

void write_column(const TableColumn& column, std::span<const std::uint64_t> numbers, std::byte* place) {
  // A shuffle takes rows from anywhere. The processor follows a long row by itself once it has begun.
  constexpr std::size_t rows_ahead = 4;
  const std::size_t bytes_ahead = std::min<std::size_t>(column.stored_bytes, 1024);
  const std::size_t bytes = bytes_in_batch(column);
  const auto stored = [&](std::size_t row) { return column.stored + numbers[row] * column.stored_bytes; };
  for (std::size_t next = 0; next < numbers.size() + rows_ahead; ++next) {
    for (std::size_t at = 0; next < numbers.size() && at < bytes_ahead; at += 64)
      __builtin_prefetch(stored(next) + at);
    if (next < rows_ahead) continue;
    const std::size_t row = next - rows_ahead;
    if (column.convert) {
      column.convert(stored(row), place + row * bytes);
    } else {
      std::memcpy(place + row * bytes, stored(row), bytes);
    }
  }
}

Batch collate_table(const RowTable& table, BatchRows& rows) {
  std::vector<std::uint64_t> numbers;
  numbers.reserve(rows.size());
  rows.take_each(table.name.c_str(), BatchRows::line_in_table, [&](Row row, const Origin&) {
    if (table.check) table.check(row.number);
    numbers.push_back(row.number);
  });

  std::vector<std::size_t> sizes(table.columns.size());
  std::ranges::transform(table.columns, sizes.begin(),
                         [&](const TableColumn& column) { return numbers.size() * bytes_in_batch(column); });
  const Slab slab(numbers.size(), sizes, rows.context());
  std::vector<Column> columns;
  columns.reserve(sizes.size());
  for (const TableColumn& column : table.columns) {
    write_column(column, numbers, slab.place(columns.size()));
    columns.push_back(slab.dense(columns.size(), column.name, column.dtype, numbers.size(), column.shape));
  }
  return rows.batch_of(std::move(columns));
}

}  // namespace

RowSource table_rows(RowTable table) {
  const auto kept = std::make_shared<const RowTable>(std::move(table));
  const auto body = [count = kept->count](Source<RowBlock> out) -> Sequence<RowBlock> {
    constexpr std::uint64_t block_rows = 1U << 16U;
    for (std::uint64_t first = 0; first < count; first += block_rows)
      co_yield out.emplace(first, static_cast<std::uint32_t>(std::min(block_rows, count - first)));
  };
  RowSource rows{
      .blocks = [kept,
                 body](bool) { return source<RowBlock>({.name = kept->name, .file = kept->file}, body); },
      .collate = [kept](BatchRows& batch) { return collate_table(*kept, batch); },
      .count = kept->count,
      .table = kept};
  for (const TableColumn& column : kept->columns) rows.row_bytes += bytes_in_batch(column);
  return rows;
}

Chain offering_table(const Chain& mapped, const Chain& input, std::string_view name,
                     const std::function<bool(TableColumn&)>& change) {
  const auto* offer = offered<RowOffer>(input);
  if (offer == nullptr || !offer->source.table) return mapped;
  RowTable table = *offer->source.table;
  const auto column = std::ranges::find(table.columns, name, &TableColumn::name);
  if (column == table.columns.end() || !change(*column)) return mapped;
  return with_offer(mapped, std::make_shared<RowOffer>(table_rows(std::move(table)), offer->shuffle));
}

}  // namespace millstream::detail
