#include "mnist/table_readers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "millstream/pipeline/detail/row_table.hpp"
#include "millstream/pipeline/sources.hpp"

namespace millstream::detail {
namespace {

void check_image_row(const ImageTable& table, std::uint64_t row) {
  if (const auto fault = table.faults.find(row); fault != table.faults.end())
    throw Error(table.origin(row), {}, fault->second);
}

Image image_at(const ImageTable& table, std::uint64_t row) {
  Image image = Image::blank(table.width, table.height, Color::gray);
  std::copy_n(table.pixels() + row * image.bytes(), image.bytes(), image.pixels.begin());
  return image;
}

/// A table, with the labels that a reader gives.
struct ClassedTable {
  static constexpr std::int32_t no_class = -1;

  ClassedTable(const std::shared_ptr<const ImageTable>& table, const std::vector<std::string>& classes)
      : table(table), labels(table->labels), class_count(classes.size()) {
    if (classes.empty()) return;
    std::unordered_map<std::string, std::int32_t> places;
    for (const std::string& name : classes) places.emplace(name, places.size());
    for (std::int32_t& label : labels) {
      const auto place = places.find(std::to_string(label));
      label = place == places.end() ? no_class : place->second;
    }
  }

  bool is_sound() const { return table->faults.empty() && std::ranges::count(labels, no_class) == 0; }

  void check(std::uint64_t row) const {
    check_image_row(*table, row);
    if (labels[row] != no_class) return;
    throw Error(
        table->origin(row), {},
        fmt::format("the label {} is not among the model's {} classes", table->labels[row], class_count));
  }

  std::shared_ptr<const ImageTable> table;
  std::vector<std::int32_t> labels;
  std::size_t class_count;
};

/// The samples that `make` gives for each row. Its blocks have the column "image", and then those of `rows`.
template <class Make>
auto image_rows(const ImageTable& table, RowTable rows, Make make) {
  auto samples = indexed(std::ssize(table.labels), std::move(make),
                         {.name = rows.name,
                          .version = version_of(),
                          .file = table.path,
                          .fingerprint = [hash = table.fingerprint] { return hash; }});
  const std::size_t bytes = table.height * table.width;
  if (bytes > Image::most_pixels) return samples;  // That is each sample's error.
  rows.file = table.path;
  rows.count = table.labels.size();
  rows.columns.insert(rows.columns.begin(),
                      {"image", DType::uint8, {table.height, table.width, 1}, table.pixels(), bytes});
  return decltype(samples)(
      with_offer(node_of(samples), std::make_shared<RowOffer>(table_rows(std::move(rows)))));
}

}  // namespace

Reader<Image> images_in(const std::shared_ptr<const ImageTable>& table) {
  RowTable rows{.name = "idx_images", .owner = table};
  if (!table->faults.empty()) rows.check = [table](std::uint64_t row) { check_image_row(*table, row); };
  return image_rows(*table, std::move(rows), [table](std::int64_t row) {
    check_image_row(*table, row);
    return image_at(*table, row);
  });
}

Reader<Digit> digits_in(const std::shared_ptr<const ImageTable>& table,
                        const std::vector<std::string>& classes) {
  const auto classed = std::make_shared<const ClassedTable>(table, classes);
  const auto* labels = reinterpret_cast<const std::uint8_t*>(classed->labels.data());
  RowTable rows{.name = "mnist",
                .columns = {{"label", DType::int32, {}, labels, sizeof(std::int32_t)}},
                .owner = classed};
  if (!classed->is_sound()) rows.check = [classed](std::uint64_t row) { classed->check(row); };
  return image_rows(*table, std::move(rows), [classed](std::int64_t row) {
    classed->check(row);
    return Digit{image_at(*classed->table, row), classed->labels[row]};
  });
}

}  // namespace millstream::detail
