#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "ctr/ctr_text.hpp"
#include "encoder/prepared_files.hpp"
#include "encoder/table_plan.hpp"
#include "table/map_rows.hpp"

namespace millstream {
namespace {

/// What a block of rows adds to the three files.
class PreparedLines {
 public:
  static constexpr std::size_t usual_bytes = 256U << 10U;

  std::size_t bytes() const { return train.capacity() + test.capacity() + infer.capacity(); }

  std::string train;
  std::string test;
  std::string infer;
  std::int64_t train_rows = 0;
  std::int64_t test_rows = 0;
  std::array<double, 2> positives{};  ///< Of the training rows and of the test rows.
  detail::EncodedRow latest;
};

void check_options(const TableOptions& options) {
  detail::require(!options.label.empty(), "prepare_table: the label's column must be named");
  detail::require(
      options.test_rows.value_or(0) >= 0 && options.train_rows.value_or(1) > 0 && options.encoder_rows > 0,
      "prepare_table: it needs rows to train on, and to learn categories from");
  detail::require(options.min_count.value_or(1) > 0 && options.max_categories > 0 && options.buckets > 0,
                  "prepare_table: min_count, max_categories and buckets must be positive");
  detail::require(std::ranges::all_of(options.crosses, [](const auto& names) { return names.size() > 1; }),
                  "a cross needs two or more columns");
}

/// A file that is sorted by its label gives a test set that scores nothing.
void compare_sets(std::array<double, 2> positives, PreparedTable& prepared) {
  if (prepared.test_rows < 50) return;
  const double in_train = positives[0] / static_cast<double>(prepared.train_rows);
  const double in_test = positives[1] / static_cast<double>(prepared.test_rows);
  if (std::abs(in_train - in_test) < 0.25 && (in_test == in_train || (in_test > 0 && in_test < 1))) return;
  prepared.warnings.push_back(
      fmt::format("the label is 1 in {:.3g}% of the training rows, but in {:.3g}% of the test rows; if the "
                  "file is sorted by it, give --split random",
                  100 * in_train, 100 * in_test));
}

}  // namespace

std::string to_string(ColumnKind kind) {
  return std::array{"number", "category", "time", "left out", "label"}.at(static_cast<std::size_t>(kind));
}

TableOptions avazu_options() {
  TableOptions options{.label = "click",
                       .columns = {{"hour", ColumnKind::time}, {"id", ColumnKind::left_out}},
                       .only_these_columns = true};
  for (const char* name :
       {"C1", "banner_pos", "site_id", "site_domain", "site_category", "app_id", "app_domain", "app_category",
        "device_id", "device_ip", "device_model", "device_type", "device_conn_type"})
    options.columns.push_back({name, ColumnKind::category});
  for (int number = 14; number <= 21; ++number)
    options.columns.push_back({fmt::format("C{}", number), ColumnKind::category});
  return options;
}

TableOptions criteo_options() {
  TableOptions options{
      .label = "label", .only_these_columns = true, .header = {"label"}, .split = TestSplit::last};
  for (int number = 1; number <= 13; ++number)
    options.columns.push_back({fmt::format("I{}", number), ColumnKind::number});
  for (int number = 1; number <= 26; ++number)
    options.columns.push_back({fmt::format("C{}", number), ColumnKind::category});
  for (const TableColumn& column : options.columns) options.header.push_back(column.name);
  return options;
}

PreparedTable prepare_table(const std::string& table, const std::filesystem::path& folder,
                            const TableOptions& options, const OpenOptions& open) {
  check_options(options);
  detail::SoughtColumns sought{.label = options.label, .header = options.header};
  for (const TableColumn& column : options.columns) sought.others.push_back(column.name);
  const detail::TableFile file(table, options.format, sought);
  const detail::LabelReader label(file, options.label, options.positive, Clicks::binary);
  detail::FolderLock lock(folder);
  lock.claim();
  const detail::TablePlan plan = detail::plan_table(file, label, options, open);

  const auto add = [&, encode = plan.encoding->bind(file)](PreparedLines& lines, const detail::Cells& cells,
                                                           std::uint64_t row) {
    lines.latest.sample.click = label(cells);
    const detail::RowKey key = plan.order(cells, row);
    encode(cells, lines.latest);
    const bool is_test = plan.first_test_row && key >= *plan.first_test_row;
    if (lines.train.empty()) lines.train.reserve(PreparedLines::usual_bytes);
    lines.positives[is_test ? 1 : 0] += lines.latest.sample.click;
    ++(is_test ? lines.test_rows : lines.train_rows);
    detail::append_line(lines.latest.sample, Clicks::binary, is_test ? lines.test : lines.train);
    if (is_test) detail::append_line(lines.latest.sample, Clicks::ignored, lines.infer);
  };
  PreparedTable prepared{.dimensions = plan.encoding->dimensions,
                         .split = plan.split,
                         .columns = plan.columns,
                         .warnings = plan.warnings};
  detail::PreparedFiles files(folder);
  auto run =
      detail::map_rows<PreparedLines>(file, detail::rows_to_read(options), "encode_table", add).open(open);
  std::array<double, 2> positives{};
  for (const PreparedLines& lines : run) {
    positives = {positives[0] + lines.positives[0], positives[1] + lines.positives[1]};
    files.train.write(lines.train);
    files.test.write(lines.test);
    files.infer.write(lines.infer);
    prepared.train_rows += lines.train_rows;
    prepared.test_rows += lines.test_rows;
  }
  compare_sets(positives, prepared);
  prepared.skipped_rows = static_cast<std::int64_t>(run.profile().skipped);
  files.commit(TableEncoder(plan.encoding), lock);
  return prepared;
}

}  // namespace millstream
