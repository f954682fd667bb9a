#include "millstream/readers/webdataset.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "millstream/pipeline/detail/byte_stream.hpp"
#include "millstream/pipeline/map.hpp"
#include "millstream/readers/detail/shard_images.hpp"
#include "millstream/readers/detail/text.hpp"
#include "records/npy_file.hpp"
#include "shards/bytes_file.hpp"
#include "shards/json_members.hpp"
#include "shards/shard_files.hpp"

namespace millstream {
namespace detail {
namespace {

bool is_one_of(std::string_view extension, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, extension) > 0;
}

std::string inflated_member(const FileBytes& member) {
  if (!ByteStream::is_packed(member.contents)) throw Error("not gzip data");
  ByteStream stream(std::make_unique<BytesFile>(member.contents), member.path,
                    ByteStream::Inflate::if_packed);
  std::string contents;
  for (std::string_view some; !(some = stream.read_some()).empty(); contents += some) {
    if (contents.size() + some.size() > 1U << 30U) throw Error("it unpacks to over the limit of 1 GiB");
  }
  return contents;
}

std::int64_t integer_member(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text = without_byte_order_mark(text);
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  text = text.substr(0, text.find_last_not_of(blanks) + 1);
  std::int64_t number = 0;
  const bool has_plus = text.starts_with('+') && !text.starts_with("+-");
  const auto [end, failure] = std::from_chars(text.begin() + (has_plus ? 1 : 0), text.end(), number);
  if (failure != std::errc() || end != text.end())
    throw Error(fmt::format("'{}' is not an integer", one_line(text.substr(0, 40))));
  return number;
}

/// Goes by the last part of the extension, so that "depth.npy" is an array.
FieldValue decoded_member(std::string_view extension, FileBytes& member) {
  if (extension.ends_with(".gz")) {
    extension.remove_suffix(3);
    member.contents = inflated_member(member);
  }
  extension.remove_prefix(extension.rfind('.') + 1);
  if (is_one_of(extension, {"cls", "cls2", "index", "inx", "id"})) return integer_member(member.contents);
  if (is_one_of(extension, {"txt", "text", "transcript"})) {
    check_text(member.contents);
    return std::move(member.contents);
  }
  if (is_one_of(extension, {"json", "jsn"})) {
    check_json(member.contents);
    return JsonText{std::string(without_byte_order_mark(member.contents))};
  }
  if (is_one_of(extension, {"mp", "msg"})) {
    if (std::optional<std::string> json = json_of_msgpack(member.contents)) return JsonText{std::move(*json)};
  }
  if (extension != "npy") return std::move(member);
  const NpyFile array(std::make_unique<BytesFile>(member.contents), member.path, {});
  return array.read(0, array.shape());
}

/// The extension of the sample's only image, or nothing.
std::string_view only_image(const Record& sample) {
  std::string_view found;
  for (const Record::Field& field : sample) {
    const auto is_its = [&field](std::string_view dotted) { return dotted.substr(1) == field.name(); };
    if (std::ranges::any_of(image_extensions(), is_its) && !std::exchange(found, field.name()).empty())
      return {};
  }
  return found;
}

Record decoded_members(Record& sample) {
  const std::string_view image = sample.find("image") == nullptr ? only_image(sample) : "";
  const bool lacks_label = sample.find("label") == nullptr;
  Record record;
  record.reserve(sample.size());
  for (const Record::Field& field : sample) {
    std::string_view name = field.name();
    FieldValue& value = sample[name];
    if (auto* member = value.get_if<FileBytes>()) {
      try {
        value = decoded_member(name, *member);
      } catch (const Error& error) {
        rethrow_if_run_fault();
        const bool is_named = error.cause().starts_with(member->path);
        throw Error(is_named ? error.cause() : fmt::format("{}: {}", one_line(member->path), error.cause()),
                    error.hint());
      }
    }
    if (!image.empty() && name == image) name = "image";
    record.set(name == "cls" && lacks_label ? "label" : name, std::move(value));
  }
  return record;
}

}  // namespace
}  // namespace detail

Reader<Record> webdataset(const std::vector<std::string>& shards, const WebDatasetOptions& options) {
  Reader<Record> samples = detail::read_shard_files(
      "webdataset", std::make_shared<detail::ShardFiles>(detail::Container::tar, shards, options.index),
      options.strands);
  if (!options.decode) return samples;
  return detail::add_map(
      samples, {"decode_members", detail::version_of()},
      [](Record& sample, const Tag&, const detail::Context&) { return detail::decoded_members(sample); },
      {.names_no_file = true});
}

}  // namespace millstream
