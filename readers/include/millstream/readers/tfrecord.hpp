#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "millstream/pipeline/reader.hpp"
#include "millstream/pipeline/record.hpp"

namespace millstream {

/// A list of byte strings in a field of a Record. In a batch it is a nested uint8 column.
struct BytesList {
  std::vector<std::string> values;
};

inline auto fields(BytesList& list) { return std::tie(list.values); }
inline void columns(const BytesList& list, Columns& out, std::string_view name) {
  out.nested(name, list.values);
}

struct TfRecordOptions {
  /// The features to keep, which every example must have. By default all are kept.
  std::vector<std::string> features;
  /// The features whose length varies. They are lists even if they hold one value, so that they fit one
  /// column.
  std::vector<std::string> lists;
  /// If not, a record's data is left as it is, in the field "bytes".
  bool parse = true;
  /// How many shards are read side by side, up to 256. 0 means 16 if a shuffle follows, and otherwise 1,
  /// which keeps the stored order. The batches depend on it.
  std::size_t strands = 0;
  /// The folder of the shards' indexes, if they do not lie beside them.
  std::string index;
};

/// The tf.train.Example messages in TFRecord files, plain or gzip, which are files or patterns for
/// `glob_files`. Each feature is a field, in the order of their names. One value is an int64_t, a float or
/// SharedBytes, and any other number a vector of the former or a BytesList. A feature of no kind is a null. A
/// record whose checksum fails is a bad sample. If a `shuffle` follows, the files are shuffled too. With
/// `index_shards`, a rank fetches only its share, and resuming seeks.
///
///     tfrecord({"train-*"}, {.features = {"image", "label"}}) | shuffle(4000) | decode_image() | batch(256)
Reader<Record> tfrecord(const std::vector<std::string>& shards, const TfRecordOptions& options = {});

}  // namespace millstream
