#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "millstream/pipeline/reader.hpp"
#include "millstream/pipeline/record.hpp"
#include "millstream/readers/file.hpp"

// What the ready-made reader for pictures needs of shards.
namespace millstream::detail {

/// Also those of formats that we cannot decode, which should be refused rather than passed over.
const std::vector<std::string>& image_extensions();
const std::vector<std::string>& image_extensions_in_0_1();

/// Whether the name is that of a shard's index, which a pattern for the shards may match too.
bool is_shard_index(const std::string& path);
/// Whether a regular file starts with a TFRecord, once any gzip is undone.
bool holds_tfrecords(const std::string& path);

/// Keeps each record's encoded image, as "image", and its class as "label" if it has one.
Reader<Record> image_and_label(const Reader<Record>& records);

/// `images` must be the images of `tar_samples(shards)` after `shuffle(buffer)`, with the shards shuffled if
/// that is over 1. If the shards' indexes say that each sample is one image, the result gives the same slots,
/// but fetches them one by one for a run that is resumed or shared among ranks. `index` is their folder.
Reader<FileBytes> seeking_if_indexed(const Reader<FileBytes>& images, const std::vector<std::string>& shards,
                                     std::size_t buffer, const std::string& index);

}  // namespace millstream::detail
