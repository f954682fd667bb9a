#include "exports.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <sstream>
#include <utility>

#include "millstream/command/outputs.hpp"
#include "millstream/readers/npy.hpp"
#include "millstream/readers/sheet.hpp"

namespace millstream::command {
namespace {

constexpr std::size_t samples_per_sheet = 64;

std::string caption_of(const Batch& batch, std::size_t row) {
  for (const Column& column : batch.columns()) {
    if (column.name == "text") return {column.row<char>(row).begin(), column.row<char>(row).end()};
    if (column.name != "label" || column.layout != Layout::dense) continue;
    if (column.dtype() == DType::int32) return std::to_string(column.row<std::int32_t>(row).front());
    if (column.dtype() == DType::int64) return std::to_string(column.row<std::int64_t>(row).front());
  }
  return std::filesystem::path(to_string(batch.origins()[row])).filename();
}

}  // namespace

bool has_pictures(const Batch& batch) {
  return std::ranges::any_of(batch.columns(), [](const Column& column) {
    return column.name == "image" && column.dtype() == DType::uint8 && column.shape().size() == 4;
  });
}

void add_pictures(const Batch& batch, std::size_t most, Pictures& pictures) {
  for (std::size_t row = 0; row < batch.size() && pictures.size() < most; ++row) {
    const Column& images = batch["image"];
    const Shape& shape = images.shape();
    Image image = Image::blank(shape.at(2), shape.at(1), shape.at(3) == 1 ? Color::gray : Color::rgb);
    std::ranges::copy(images.row<std::uint8_t>(row), image.pixels.begin());
    pictures.emplace_back(std::move(image), caption_of(batch, row));
  }
}

NpyExport::NpyExport(std::filesystem::path folder, const std::string& bookmark) : folder_(std::move(folder)) {
  if (folder_.empty()) return;
  lock_.emplace(folder_);
  folder_key_ = detail::key_of(std::filesystem::canonical(folder_).native(), 0).low;
  const std::filesystem::path sources = folder_ / "sources.txt";
  std::string word;
  std::uint64_t key = 0;
  std::error_code absent;
  if (std::istringstream(bookmark) >> word >> key >> batches_ >> source_bytes_ && key == folder_key_ &&
      std::filesystem::file_size(sources, absent) >= source_bytes_ && !absent) {
    lock_->claim();
    std::filesystem::resize_file(sources, source_bytes_);  // The last process may have got one batch further.
    return;
  }
  batches_ = source_bytes_ = 0;
  refuse_to_overwrite(folder_, "sources.txt");
  const std::regex array_name(R"(\d{5,}\..+\.npy)");
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    const std::string name = entry.path().filename();
    if (std::regex_match(name, array_name)) refuse_to_overwrite(folder_, name);
  }
}

std::string NpyExport::bookmark() const {
  return lock_ ? fmt::format("npy {} {} {}\n", folder_key_, batches_, source_bytes_) : "";
}

void NpyExport::add(const Batch& batch) {
  if (!lock_) return;
  lock_->claim();
  for (const Column& column : batch.columns()) {
    const auto save = [&](const char* part, const Tensor& array) {
      save_npy(folder_ / fmt::format("{:05}.{}{}.npy", batches_, column.name, part), array);
    };
    save("", column);
    if (column.layout != Layout::dense) save(".offsets", column.offsets);
    if (column.layout == Layout::nested) save(".inner_offsets", column.inner_offsets);
    if (column.layout == Layout::sparse) save(".indices", column.indices);
  }
  std::string lines;
  for (const Origin origin : batch.origins()) lines += detail::one_line(to_string(origin)) + '\n';
  if (!sources_) sources_.emplace((folder_ / "sources.txt").native(), O_WRONLY | O_CREAT | O_APPEND);
  sources_->write(lines);
  source_bytes_ += lines.size();
  ++batches_;
}

SheetExport::SheetExport(std::string path, std::string font)
    : path_(std::move(path)), font_(std::move(font)) {}

void SheetExport::add(const Batch& batch) {
  if (path_.empty()) return;
  add_pictures(batch, samples_per_sheet, samples_);
  if (samples_.size() == samples_per_sheet) save();
}

void SheetExport::save() {
  if (samples_.empty()) return;
  // A text chunk, with its length and checksum, by which the file is known as a sheet. It follows the header.
  using namespace std::string_view_literals;
  constexpr auto mark = "\0\0\0\x13tEXtSoftware\0Millstream\x2A\xBB\x58\x1E"sv;
  constexpr std::size_t header_bytes = 33;
  std::string png = encode_png(contact_sheet(std::exchange(samples_, {}), font_));
  write_output(std::exchange(path_, ""), outputs::sheet, png.insert(header_bytes, mark));
}

}  // namespace millstream::command
