#include "encoder/encoding.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/map.hpp"

namespace millstream {

std::vector<UnseenValues::Column> UnseenValues::columns() const {
  if (rows_ == 0) return {};
  std::vector<Column> columns = columns_;
  for (std::size_t column = 0; column < columns.size(); ++column)
    columns[column].share = static_cast<double>(counts_[column]) / static_cast<double>(rows_);
  return columns;
}

TableEncoder TableEncoder::load(const std::filesystem::path& path) {
  return parse(detail::read_file(path, 1U << 30U), path);
}

TableEncoder TableEncoder::parse(std::string_view text, const std::string& name) {
  text = detail::without_byte_order_mark(text);
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return TableEncoder(text.starts_with("avazu")
                          ? detail::parse_avazu_encoding(text, name)
                          : detail::encoding_of(detail::parse_table_features(text, name)));
}

std::string TableEncoder::text() const { return encoding_->text; }
CtrDimensions TableEncoder::dimensions() const { return encoding_->dimensions; }

Reader<CtrSample> TableEncoder::samples(const std::string& table, Clicks clicks,
                                        const TableReading& reading) const {
  const detail::TableFile file(table, reading.format, encoding_->columns);
  const std::vector<std::string>& names = encoding_->columns.others;
  if (const auto& unseen = reading.unseen) {
    unseen->columns_.clear();
    for (std::size_t column = 0; column < names.size(); ++column)
      unseen->columns_.push_back({names[column], 0, encoding_->expected_unseen[column]});
    unseen->counts_ = std::vector<std::atomic<std::uint64_t>>(names.size());
    unseen->rows_ = 0;
  }
  const auto to_sample =
      [encode = encoding_->bind(file),
       label = detail::LabelReader(file, encoding_->columns.label, encoding_->positive, clicks),
       layout = file.layout(), dimensions = dimensions(), unseen = reading.unseen](const std::string& text) {
        detail::Cells cells;
        cells.split(text, layout);
        detail::EncodedRow row{{dimensions}};
        row.sample.click = label(cells);
        encode(cells, row);
        if (unseen) {
          ++unseen->rows_;
          for (const std::size_t column : row.unseen) ++unseen->counts_[column];
        }
        return std::move(row.sample);
      };
  const std::string version =
      detail::version_of(clicks, reading.format.decimal, reading.format.date_order, encoding_->text);
  return file.rows() | map({"encode_table", version}, to_sample);
}

}  // namespace millstream
