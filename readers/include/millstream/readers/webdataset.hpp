#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "millstream/pipeline/reader.hpp"
#include "millstream/pipeline/record.hpp"

namespace millstream {

/// The text of a JSON document, as `webdataset` puts it in a field of a `Record`.
struct JsonText {
  std::string text;
};

/// Lists the members of a `JsonText`, so that the memory limit can count it and a disk cache can store it.
inline auto fields(JsonText& json) { return std::tie(json.text); }

/// Adds a `JsonText` to a batch as a ragged uint8 column, like any other text.
inline void columns(const JsonText& json, Columns& out, std::string_view name) {
  out.ragged(name, json.text);
}

/// The options of `webdataset`.
struct WebDatasetOptions {
  /// Decodes members by their extensions, and renames the image and the label. If this is false, every member
  /// stays a `FileBytes`, under its extension.
  bool decode = true;
  /// The number of shards that are read side by side, up to 256. The order of the samples depends on it, and
  /// a multiple of the number of ranks is best. 0 means 16 if a shuffle follows, and otherwise 1, which keeps
  /// the stored order.
  std::size_t strands = 0;
  /// The folder or URL that holds the shards' indexes, if they do not lie beside the shards.
  std::string index;
};

/// A source of the samples in WebDataset's tar shards. `shards` are paths, URLs or patterns for `glob_files`.
///
/// A record has the text `key`, and a field for each member, named by its extension in lower case. A sample's
/// only image is called `image` instead, and its `.cls` member `label`. Integers become `std::int64_t`, text
/// `std::string`, JSON and MessagePack `JsonText`, and `.npy` arrays `Tensor`, also if they are gzipped.
/// Images and all other members stay `FileBytes`.
///
/// A `shuffle(n)` after the source shuffles the order of the shards too. After `index_shards`, each rank
/// fetches only its own share, and resuming seeks.
///
///     webdataset({"s3://data/train-{000..127}.tar"}) | shuffle(4000) | decode_image()
Reader<Record> webdataset(const std::vector<std::string>& shards, const WebDatasetOptions& options = {});

}  // namespace millstream
