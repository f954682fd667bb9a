#include "mnist/pixel_csv.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "millstream/pipeline/detail/fields.hpp"
#include "mnist/pixel_columns.hpp"

namespace millstream::detail {
namespace {

struct PixelRow {
  PixelRow(std::string_view line, char separator) : cells(split_csv(line, separator)), separator(separator) {
    while (!cells.empty() && cells.back().text.empty()) cells.pop_back();
  }

  std::vector<CsvCell> cells;  ///< Up to the last that is not empty.
  char separator;
};

/// Passes over titles and the like, which have too few cells for an image of 3 x 3.
PixelRow first_pixel_row(LineReader& file, const std::string& path) {
  for (int titles = 0; titles < 100; ++titles) {
    const std::optional<std::string_view> line = file.next();
    if (!line) break;
    if (line->find('\0') != std::string_view::npos)
      throw Error({path}, {}, "neither an IDX file nor UTF-8 text", "save a table as CSV, in UTF-8");
    // Commas come last, since a table with another separator may have them in its numbers.
    for (const char separator : {'\t', ';', '|', ','}) {
      PixelRow row(*line, separator);
      if (std::ranges::count_if(row.cells, [](const CsvCell& cell) { return !cell.text.empty(); }) >= 9)
        return row;
    }
  }
  throw Error({path}, {}, "neither an IDX file, nor a CSV file with a column for each pixel",
              "separate the pixels with commas, semicolons or tabs; to train on image files, give the "
              "command a folder that has a folder for each class");
}

PixelColumns columns_of_pixels(const PixelRow& first, Origin origin, ImageLabels labels) try {
  PixelColumns columns(first.cells);
  if (labels == ImageLabels::ignored) {
    columns.label.reset();
  } else if (!columns.label) {
    throw Error("there is no column of labels", "give the file a header that calls that column 'label'");
  }
  return columns;
} catch (const Error& error) {
  throw Error(origin, {}, error.cause(), error.hint());
}

/// Turns rows into the images and labels of a table.
class PixelRows {
 public:
  PixelRows(const PixelRow& first, PixelColumns columns, ImageTable& table)
      : first_(&first), columns_(std::move(columns)), table_(&table), image_(columns_.pixels.size(), 0) {
    table.width = columns_.width;
    table.height = columns_.height;
  }

  void add(const PixelRow& row, std::uint64_t line) {
    // Files that were joined repeat their header.
    const bool is_header = columns_.has_header &&
                           std::ranges::equal(row.cells, first_->cells, {}, &CsvCell::text, &CsvCell::text);
    if (is_header || row.cells.empty()) return;
    std::int32_t label = 0;
    try {
      label = read(row.cells);
    } catch (const Error& error) {
      table_->faults[table_->labels.size()] = error.cause();
    }
    table_->append(image_);
    table_->labels.push_back(label);
    table_->lines.push_back(line);
  }

  /// A pixel equals its neighbour far more often than it equals the label.
  bool has_label_last() const { return 20 * (equal_starts_ - equal_ends_) > std::ssize(table_->labels); }

 private:
  std::int32_t read(const std::vector<CsvCell>& cells) {
    const std::size_t width = first_->cells.size();
    if (cells.size() > width)
      throw Error(fmt::format("the row has {} cells, and not {}", cells.size(), width));
    const auto number = [&](std::size_t column, const char* kind, std::int32_t most) {
      if (column >= cells.size())
        throw Error(fmt::format("the row has no value after column {} of {}", cells.size(), width));
      const CsvCell& cell = cells[column];
      const std::optional<std::int32_t> value = whole_number_in(cell.text, most);
      if (value && cell.flaw == CsvCell::Flaw::none) return *value;
      if (value) throw Error(fmt::format("column {} has a misplaced quote", column + 1));
      throw Error(fmt::format("the {} in column {} is '{:.40}', and not a whole number from 0 to {}", kind,
                              column + 1, cell.text, most));
    };
    std::ranges::transform(columns_.pixels, image_.begin(), [&](std::size_t column) {
      return static_cast<char>(number(column, "pixel", 255));
    });
    if (const auto first = columns_.assumed_label; first && *first < cells.size()) {
      equal_starts_ += cells[*first].text == cells[columns_.pixels.front()].text ? 1 : 0;
      equal_ends_ += image_.back() == image_[image_.size() - 2] ? 1 : 0;
    }
    return columns_.label ? number(*columns_.label, "label", ImageTable::largest_label) : 0;
  }

  const PixelRow* first_;
  PixelColumns columns_;
  ImageTable* table_;
  std::string image_;
  // How many rows begin with two equal cells, and how many end with two.
  std::int64_t equal_starts_ = 0;
  std::int64_t equal_ends_ = 0;
};

}  // namespace

ImageTable read_pixel_csv(LineReader& file, const std::string& path, ImageLabels labels) {
  const PixelRow first = first_pixel_row(file, path);
  ImageTable table{path};
  PixelRows rows(first, columns_of_pixels(first, file.origin(), labels), table);
  rows.add(first, file.origin().line);
  while (const auto line = file.next()) rows.add({*line, first.separator}, file.origin().line);

  if (table.labels.empty()) throw Error({path}, {}, "the file has no row below its header");
  if (rows.has_label_last()) {
    throw Error({path}, {}, "the first column looks like pixels, so the labels may come last",
                "give the file a header, as in pixel0,pixel1,...,label");
  }
  table.fingerprint = key_of(table.labels, key_of(table.bytes, table.width).low).low;
  return table;
}

}  // namespace millstream::detail
