#pragma once

#include <string>
#include <utility>
#include <vector>

#include "support/support.hpp"

// Plain writers of the formats of shards, which share no code with the readers.

inline std::string raw_number(std::uint64_t value, int size) {
  std::string bytes;
  for (int i = 0; i < size; ++i, value >>= 8U) bytes += static_cast<char>(value);
  return bytes;
}

inline std::string tfrecord_checksum(std::string_view bytes) {
  static const std::vector<std::uint32_t> table = [] {
    std::vector<std::uint32_t> entries(256);
    for (std::uint32_t byte = 0; std::uint32_t& crc : entries) {
      crc = byte++;
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ (0x82f63b78U * (crc & 1U));
    }
    return entries;
  }();
  const std::uint32_t* entries = table.data();
  std::uint32_t crc = ~0U;
  for (const char byte : bytes) crc = (crc >> 8U) ^ entries[(crc ^ static_cast<std::uint8_t>(byte)) & 255U];
  return raw_number((~crc >> 15U | ~crc << 17U) + 0xa282ead8U, 4);
}

inline std::string framed_record(const std::string& data) {
  const std::string length = raw_number(data.size(), 8);
  return length + tfrecord_checksum(length) + data + tfrecord_checksum(data);
}

inline std::string proto_varint(std::uint64_t value) {
  std::string bytes;
  for (; value > 127; value >>= 7U) bytes += static_cast<char>(value | 128U);
  return bytes + static_cast<char>(value);
}

inline std::string proto_part(int tag, const std::string& contents) {
  return proto_varint(tag * 8 + 2) + proto_varint(contents.size()) + contents;
}

/// An Example of one feature; joined, such messages make one of several. `kind` is 1 for bytes, 2 for floats
/// and 3 for integers.
inline std::string example_feature(const std::string& name, int kind, const std::string& list) {
  return proto_part(1, proto_part(1, proto_part(1, name) + proto_part(2, proto_part(kind, list))));
}

inline std::string bytes_feature(const std::string& name, const std::string& value) {
  return example_feature(name, 1, proto_part(1, value));
}

inline std::string integer_feature(const std::string& name, const std::vector<std::int64_t>& values) {
  std::string packed;
  for (const std::int64_t value : values) packed += proto_varint(value);
  return example_feature(name, 3, proto_part(1, packed));
}

using TarMembers = std::vector<std::pair<std::string, std::string>>;

inline std::string ustar_of(const TarMembers& members) {
  const auto octal = [](std::size_t value, std::size_t digits) {
    std::string text(digits, '0');
    for (; value > 0; value /= 8) text[--digits] = static_cast<char>('0' + value % 8);
    return text;
  };
  std::string tar;
  for (const auto& [name, contents] : members) {
    std::string header(512, '\0');
    header.replace(0, name.size(), name)
        .replace(100, 7, "0000644")
        .replace(124, 11, octal(contents.size(), 11));
    header.replace(148, 9, "        0").replace(257, 5, "ustar").replace(263, 2, "00");
    std::size_t sum = 0;
    for (const char byte : header) sum += static_cast<std::uint8_t>(byte);
    tar.append(header.replace(148, 7, octal(sum, 6) + '\0')).append(contents);
    tar.append((512 - contents.size() % 512) % 512, '\0');
  }
  return tar.append(1024, '\0');
}

/// The position after that many items.
template <class T>
ms::Position position_after_items(const ms::Reader<T>& reader, std::size_t items,
                                  const ms::OpenOptions& options = {}) {
  auto run = reader.open(options);
  if (items == 0) return run.position();
  for ([[maybe_unused]] const T& item : run) {
    if (--items == 0) break;
  }
  return run.position();
}
