#include "millstream/pipeline/detail/byte_stream.hpp"

#include <xxhash.h>

#include <utility>
#include <vector>

#include "storage/blocks.hpp"
#include "storage/schemes.hpp"

namespace millstream::detail {
namespace {

std::unique_ptr<Blocks> blocks_of(std::unique_ptr<OpenFile> file, const std::string& name,
                                  ByteStream::Inflate inflate) {
  std::unique_ptr<Blocks> stored = stored_blocks(std::move(file), name);
  if (inflate == ByteStream::Inflate::never) return stored;
  return inflated_if_packed(std::move(stored), name);
}

}  // namespace

ByteStream::ByteStream(const std::string& path, Inflate inflate)
    : ByteStream(open_file(path), path, inflate) {}

ByteStream::ByteStream(std::unique_ptr<OpenFile> file, std::string name, Inflate inflate)
    : name_(std::move(name)), blocks_(blocks_of(std::move(file), name_, inflate)) {}

ByteStream::ByteStream(std::unique_ptr<Descriptor> pipe, Inflate inflate)
    : name_(pipe->name()), blocks_(blocks_of(open_descriptor(std::move(pipe)), name_, inflate)) {}

ByteStream::ByteStream(ByteStream&&) noexcept = default;
ByteStream& ByteStream::operator=(ByteStream&&) noexcept = default;
ByteStream::~ByteStream() = default;

void ByteStream::recode_from(const std::string& encoding) {
  blocks_ = recoded(std::move(blocks_), name_, encoding);
}

std::string_view ByteStream::read_some(std::size_t most) {
  if (rest_.empty()) rest_ = blocks_->next();
  const std::string_view some = rest_.substr(0, most);
  rest_.remove_prefix(some.size());
  return some;
}

std::size_t ByteStream::read(std::span<char> into) {
  std::size_t done = 0;
  while (done < into.size()) {
    const std::string_view some = read_some(into.size() - done);
    if (some.empty()) break;
    done += some.copy(&into[done], some.size());
  }
  return done;
}

std::uint64_t hash_contents(const std::string& path) {
  if (kind_of(path) == FileKind::pipe) return 0;
  ByteStream stream(path, ByteStream::Inflate::never);
  std::vector<char> block(1U << 18U);  // Stored positions depend on its size.
  std::uint64_t hash = 0;
  while (const std::size_t count = stream.read(block)) hash = XXH3_64bits_withSeed(block.data(), count, hash);
  return hash;
}

}  // namespace millstream::detail
