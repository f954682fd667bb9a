#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "millstream/pipeline/detail/shards.hpp"
#include "millstream/pipeline/storage.hpp"

namespace millstream::detail {

/// Indexes store these numbers.
enum class Container : std::uint8_t { tar = 1, tfrecord = 2 };

/// The samples of one shard, not yet decoded. That of a tar file has the text "key" and then FileBytes for
/// each member, and a TFRecord has the SharedBytes "bytes".
class SampleFile : public ShardCursor {
 public:
  /// Where the next sample starts, once any gzip is undone. Nothing if no offset could be sought.
  virtual std::optional<std::uint64_t> offset() const = 0;
  /// Whether each sample so far has been one image, as a reader of single images would find it.
  virtual bool has_only_single_images() const { return false; }
};

std::unique_ptr<SampleFile> open_tar(std::unique_ptr<OpenFile> file, const std::string& path);
std::unique_ptr<SampleFile> open_tfrecords(std::unique_ptr<OpenFile> file, const std::string& path);

// Each of these reads whole samples that were cut out of a shard. `bytes` must outlive the result.
std::unique_ptr<SampleFile> open_part_of_tar(const std::string& path, std::string_view bytes);
std::unique_ptr<SampleFile> open_part_of_tfrecords(const std::string& path, std::string_view bytes);

inline std::unique_ptr<SampleFile> open_samples(Container container, std::unique_ptr<OpenFile> file,
                                                const std::string& path) {
  return container == Container::tar ? open_tar(std::move(file), path)
                                     : open_tfrecords(std::move(file), path);
}

/// The length of a TFRecord and its checksum.
inline constexpr std::size_t tfrecord_head = 12;
/// Whether `start` begins with such a head, and its checksum holds.
bool starts_a_tfrecord(std::string_view start);

}  // namespace millstream::detail
