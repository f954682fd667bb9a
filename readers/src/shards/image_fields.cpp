#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "image/codecs/formats.hpp"
#include "millstream/pipeline/map.hpp"
#include "millstream/readers/detail/shard_images.hpp"

namespace millstream::detail {
namespace {

std::optional<std::string_view> bytes_in(const FieldValue& value) {
  if (const auto* file = value.get_if<FileBytes>()) return file->contents;
  if (const auto* bytes = value.get_if<SharedBytes>()) return bytes->view();
  return std::nullopt;
}

/// A usual name comes first, so that a damaged image is refused instead of giving way to its mask.
std::string image_field_of(const Record& record) {
  for (const char* name : {"image", "image/encoded", "img"}) {
    if (const FieldValue* value = record.find(name); value != nullptr && bytes_in(*value)) return name;
  }
  std::vector<std::string_view> names;
  for (const Record::Field& field : record) {
    names.push_back(field.name());
    const std::optional<std::string_view> bytes = bytes_in(field.value);
    if (bytes && recognize_image(*bytes).format != ImageFormat::unknown) return std::string(field.name());
  }
  throw Error(
      one_line(fmt::format("no field holds an encoded image; the fields are {}", fmt::join(names, ", "))));
}

template <class... Integer>
void widen_if_among(FieldValue& value) {
  const auto widen = [&value](const auto* number) {
    if (number != nullptr) value = static_cast<std::int64_t>(*number);
  };
  (widen(value.get_if<Integer>()), ...);
}

Record with_image_and_label(Record& record) {
  Record kept;
  kept.set("image", record.take(image_field_of(record)));
  for (const char* name : {"label", "labels", "image/class/label", "fine_label", "class"}) {
    FieldValue* label = record.find(name);
    if (label == nullptr) continue;
    widen_if_among<std::int8_t, std::int16_t, std::int32_t, std::uint8_t, std::uint16_t, std::uint32_t>(
        *label);
    kept.set("label", std::move(*label));
    break;
  }
  return kept;
}

}  // namespace

const std::vector<std::string>& image_extensions_in_0_1() {
  static const std::vector<std::string> extensions{".jpg",  ".jpeg", ".jpe",  ".jfif", ".png",
                                                   ".bmp",  ".tif",  ".tiff", ".webp", ".gif",
                                                   ".heic", ".heif", ".avif", ".jp2",  ".jxl"};
  return extensions;
}

const std::vector<std::string>& image_extensions() {
  static const std::vector<std::string> extensions = [] {
    std::vector<std::string> all = image_extensions_in_0_1();
    all.insert(all.end(), {".pbm", ".pgm", ".ppm", ".pnm", ".pam"});
    return all;
  }();
  return extensions;
}

Reader<Record> image_and_label(const Reader<Record>& records) {
  return add_map(records, {"find_image", version_of()},
                 [](Record& record, const Tag&, const Context&) { return with_image_and_label(record); },
                 {.names_no_file = true});
}

}  // namespace millstream::detail
