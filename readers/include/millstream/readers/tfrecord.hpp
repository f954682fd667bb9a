#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "millstream/pipeline/reader.hpp"
#include "millstream/pipeline/record.hpp"

namespace millstream {

/// A list of byte strings, as `tfrecord` puts it in a field of a `Record`.
struct BytesList {
  std::vector<std::string> values;
};

/// Lists the members of a `BytesList`, so that the memory limit can count it and a disk cache can store it.
inline auto fields(BytesList& list) { return std::tie(list.values); }

/// Adds a `BytesList` to a batch as a nested uint8 column.
inline void columns(const BytesList& list, Columns& out, std::string_view name) {
  out.nested(name, list.values);
}

/// The options of `tfrecord`.
struct TfRecordOptions {
  /// The features to keep, which every example must have. By default all are kept.
  std::vector<std::string> features;
  /// The features whose length varies, such as boxes. They stay lists when they hold one value, so that all
  /// samples fit one column.
  std::vector<std::string> lists;
  /// Parses each record as a `tf.train.Example`. If this is false, a record's data is the field `bytes`,
  /// which suits a `SequenceExample` or a message of your own.
  bool parse = true;
  /// The number of shards that are read side by side, up to 256. The order of the samples depends on it, and
  /// a multiple of the number of ranks is best. 0 means 16 if a shuffle follows, and otherwise 1, which keeps
  /// the stored order.
  std::size_t strands = 0;
  /// The folder or URL that holds the shards' indexes, if they do not lie beside the shards.
  std::string index;
};

/// A source of the `tf.train.Example` messages in TFRecord files, plain, gzip or zlib. `shards` are paths,
/// URLs or patterns for `glob_files`. A record whose data fails its checksum is a bad sample.
///
/// Each feature is a field, in the order of their names. A single value is a `std::int64_t`, a `float` or
/// `SharedBytes`. Any other number of values is a `std::vector` of numbers or a `BytesList`, and a feature of
/// no kind is a null.
///
/// A `shuffle(n)` after the source shuffles the order of the files too. After `index_shards`, each rank
/// fetches only its own share, and resuming seeks.
///
///     tfrecord({"train-*"}, {.features = {"image", "label"}}) | shuffle(4000) | decode_image()
Reader<Record> tfrecord(const std::vector<std::string>& shards, const TfRecordOptions& options = {});

}  // namespace millstream
