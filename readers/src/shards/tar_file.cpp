#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "millstream/readers/detail/shard_images.hpp"
#include "millstream/readers/list_files.hpp"
#include "records/shard_reader.hpp"
#include "shards/bytes_file.hpp"
#include "shards/sample_file.hpp"

namespace millstream::detail {
namespace {

class TarFile final : public SampleFile {
 public:
  TarFile(ByteStream stream, TarReader::EndBlocks end_blocks)
      : reader_(std::move(stream), end_blocks, TarContents::samples) {}

  std::optional<ShardSample> next() override {
    std::optional<TarSample> members = reader_.next();
    if (!members) return std::nullopt;
    single_images_ = single_images_ && is_one_image(*members);

    ShardSample sample;
    sample.record.reserve(1 + members->members.size());
    sample.record.set("key", members->key);
    for (FileBytes& member : members->members) {
      std::string extension = member.path.substr(members->key.size() + 1);
      for (char& letter : extension) {
        if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
      }
      if (sample.record.find(extension) != nullptr) {
        single_images_ = false;
        return ShardSample{.error = Error(fmt::format("{}: the sample has a field '{}' already",
                                                      one_line(member.path), one_line(extension)))};
      }
      sample.record.set(extension, std::move(member));
    }
    return sample;
  }

  std::optional<std::uint64_t> offset() const override { return reader_.offset(); }
  bool has_only_single_images() const override { return single_images_ && !reader_.has_passed_strays(); }

 private:
  static bool is_one_image(const TarSample& sample) {
    std::size_t images = 0;
    std::size_t bytes = 0;
    for (const FileBytes& member : sample.members) {
      images += has_extension(member.path, image_extensions()) ? 1 : 0;
      bytes += member.contents.size();
    }
    return images == 1 && bytes <= ShardReader::largest_group_of_files;
  }

  ShardReader reader_;
  bool single_images_ = true;
};

}  // namespace

std::unique_ptr<SampleFile> open_tar(std::unique_ptr<OpenFile> file, const std::string& path) {
  return std::make_unique<TarFile>(ByteStream(std::move(file), path, ByteStream::Inflate::if_packed),
                                   TarReader::EndBlocks::required);
}

std::unique_ptr<SampleFile> open_part_of_tar(const std::string& path, std::string_view bytes) {
  return std::make_unique<TarFile>(
      ByteStream(std::make_unique<BytesFile>(bytes), path, ByteStream::Inflate::never),
      TarReader::EndBlocks::unchecked);
}

}  // namespace millstream::detail
