#include <fmt/format.h>

#include <algorithm>
#include <array>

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
  for (const PreparedLines& lines : run) {
    files.train.write(lines.train);
    files.test.write(lines.test);
    files.infer.write(lines.infer);
    prepared.train_rows += lines.train_rows;
    prepared.test_rows += lines.test_rows;
  }
  prepared.skipped_rows = static_cast<std::int64_t>(run.profile().skipped);
  files.commit(TableEncoder(plan.encoding), lock);
  return prepared;
}

}  // namespace millstream
