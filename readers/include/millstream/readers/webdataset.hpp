#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "millstream/pipeline/reader.hpp"
#include "millstream/pipeline/record.hpp"

namespace millstream {

/// A JSON document in a field of a Record. In a batch it is a ragged column, as any text is.
struct JsonText {
  std::string text;
};

inline auto fields(JsonText& json) { return std::tie(json.text); }
inline void columns(const JsonText& json, Columns& out, std::string_view name) {
  out.ragged(name, json.text);
}

struct WebDatasetOptions {
  /// If not, every member stays FileBytes, under its extension.
  bool decode = true;
  /// How many shards are read side by side, up to 256. 0 means 16 if a shuffle follows, and otherwise 1,
  /// which keeps the stored order. The batches depend on it.
  std::size_t strands = 0;
  /// The folder of the shards' indexes, if they do not lie beside them.
  std::string index;
};

/// The samples of tar shards, which are files or patterns for `glob_files`. A record has the text "key", and
/// each member under its extension in small letters. A sample's only image is called "image" instead, and its
/// .cls member "label". Images stay FileBytes, for `decode_image`; text, integers, JSON, MessagePack, .npy
/// and gzip are decoded. If a `shuffle` follows, the shards are shuffled too. With `index_shards`, a rank
/// fetches only its share, and resuming seeks.
///
///     webdataset({"s3://data/train-{000..127}.tar"}) | shuffle(4000) | decode_image() | resize(size) |
///     batch(256)
Reader<Record> webdataset(const std::vector<std::string>& shards, const WebDatasetOptions& options = {});

}  // namespace millstream
