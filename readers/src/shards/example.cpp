#include "shards/example.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <protozero/pbf_reader.hpp>
#include <ranges>
#include <utility>

// Example { Features features = 1; }
// Features { map<string, Feature> feature = 1; }
// Feature { oneof kind { BytesList bytes_list = 1; FloatList float_list = 2; Int64List int64_list = 3; } }
// Each kind of list has `repeated value = 1`, and numbers may be packed or not.
namespace millstream::detail {
namespace {

using protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

constexpr std::size_t most_features = 10'000;

/// Calls `take(tag, contents)` for each field of `message` that has a length.
template <class Take>
void for_each_part(std::string_view message, const Take& take) {
  for (pbf_reader reader(message.data(), message.size()); reader.next();) {
    if (reader.wire_type() != Wire::length_delimited) {
      reader.skip();
      continue;
    }
    const protozero::pbf_tag_type tag = reader.tag();
    const protozero::data_view contents = reader.get_view();
    take(tag, std::string_view(contents.data(), contents.size()));
  }
}

void add_values(std::string_view list, std::vector<std::string>& values) {
  for_each_part(list, [&values](std::uint32_t tag, std::string_view value) {
    if (tag == 1) values.emplace_back(value);
  });
}

void add_values(std::string_view list, std::vector<float>& values) {
  for (pbf_reader reader(list.data(), list.size()); reader.next(1);) {
    if (reader.wire_type() == Wire::length_delimited) {
      const auto packed = reader.get_packed_float();
      values.insert(values.end(), packed.begin(), packed.end());
    } else if (reader.wire_type() == Wire::fixed32) {
      values.push_back(reader.get_float());
    } else {
      reader.skip();
    }
  }
}

void add_values(std::string_view list, std::vector<std::int64_t>& values) {
  for (pbf_reader reader(list.data(), list.size()); reader.next(1);) {
    if (reader.wire_type() == Wire::length_delimited) {
      std::ranges::for_each(reader.get_packed_int64(), [&](std::int64_t value) { values.push_back(value); });
    } else if (reader.wire_type() == Wire::varint) {
      values.push_back(reader.get_int64());
    } else {
      reader.skip();
    }
  }
}

template <class Value>
FieldValue field_of(std::span<const std::string_view> lists, bool stays_a_list) {
  std::vector<Value> values;
  for (const std::string_view list : lists) add_values(list, values);
  const bool single = values.size() == 1 && !stays_a_list;
  if constexpr (std::same_as<Value, std::string>) {
    if (single) return SharedBytes(std::move(values.front()));
    return BytesList{std::move(values)};
  } else {
    if (single) return values.front();
    return values;
  }
}

/// As protobuf has it, the last kind counts, and its lists are joined.
FieldValue feature_value(std::string_view entry, bool stays_a_list) {
  std::uint32_t kind = 0;
  std::vector<std::string_view> lists;
  const auto add_list = [&](std::uint32_t tag, std::string_view list) {
    if (tag > 3) return;
    if (std::exchange(kind, tag) != tag) lists.clear();
    lists.push_back(list);
  };
  for_each_part(entry, [&](std::uint32_t tag, std::string_view feature) {
    if (tag == 2) for_each_part(feature, add_list);
  });
  if (kind == 1) return field_of<std::string>(lists, stays_a_list);
  if (kind == 2) return field_of<float>(lists, stays_a_list);
  if (kind == 3) return field_of<std::int64_t>(lists, stays_a_list);
  return {};
}

/// The map's entries by their keys. Of two with the same key, the last counts.
std::map<std::string_view, std::string_view> feature_entries(std::string_view example) {
  std::map<std::string_view, std::string_view> entries;
  const auto add_entry = [&entries](std::uint32_t tag, std::string_view entry) {
    if (tag != 1) return;
    std::string_view name;
    for_each_part(entry, [&name](std::uint32_t part, std::string_view text) {
      if (part == 1) name = text;
    });
    entries[name] = entry;
    if (entries.size() > most_features) throw Error("the example is over the limit of 10,000 features");
  };
  for (pbf_reader reader(example.data(), example.size()); reader.next();) {
    // Protobuf would pass over other fields, and so take many other messages for an empty example.
    if (reader.tag_and_type() != protozero::tag_and_type(1, Wire::length_delimited))
      throw protozero::invalid_tag_exception();
    const protozero::data_view features = reader.get_view();
    for_each_part({features.data(), features.size()}, add_entry);
  }
  return entries;
}

}  // namespace

Record parse_example(std::string_view message, const TfRecordOptions& options) try {
  const std::map<std::string_view, std::string_view> entries = feature_entries(message);
  for (const std::string& name : options.features) {
    if (entries.contains(name)) continue;
    throw Error(one_line(fmt::format("the example has no feature '{}', only: {}", name,
                                     fmt::join(std::views::keys(entries), ", "))));
  }
  Record record;
  record.reserve(options.features.empty() ? entries.size() : options.features.size());
  for (const auto& [name, entry] : entries) {
    if (options.features.empty() || std::ranges::count(options.features, name) > 0)
      record.set(name, feature_value(entry, std::ranges::count(options.lists, name) > 0));
  }
  return record;
} catch (const protozero::exception&) {
  throw Error("the record is not a tf.train.Example",
              "turn `parse` off to get the bytes of other messages, such as a SequenceExample");
}

}  // namespace millstream::detail
