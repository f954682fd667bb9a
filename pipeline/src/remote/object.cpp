#include "remote/object.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ranges>
#include <utility>

#include "millstream/pipeline/detail/urls.hpp"
#include "remote/block_cache.hpp"
#include "remote/download.hpp"
#include "remote/local_bytes.hpp"
#include "remote/per_process.hpp"
#include "storage/schemes.hpp"

namespace millstream::remote {
namespace {

constexpr std::size_t copy_size = 1U << 16U;

/// For a server that ignores ranges: the object is downloaded once, as far as it is needed, into a file with
/// no name.
class Spool {
 public:
  Spool(const Resource& resource, const Edition& edition)
      : file_(nameless_file()), download_(resource, 0, Download::to_the_end, edition) {}

  void read(std::uint64_t offset, std::span<char> into, const std::stop_token& stop) {
    std::string block(copy_size, '\0');
    while (size_ < offset + into.size()) {
      const std::size_t count = download_.read_some(block, stop);
      write_bytes(file_, size_, std::span(block).first(count));
      size_ += count;
    }
    read_bytes(file_, offset, into);
  }

 private:
  static detail::Descriptor nameless_file() {
    const std::string folder = variable({"TMPDIR"}, "/tmp");
    std::string path = folder + "/millstream-XXXXXX";
    const int number = mkostemp(path.data(), O_CLOEXEC);
    if (number < 0) throw_local_fault(folder);
    unlink(path.c_str());
    return {number, folder};
  }

  detail::Descriptor file_;
  Download download_;
  std::uint64_t size_ = 0;
};

/// Whether a query's `name=value` is part of a signature of S3, Google Cloud Storage or CloudFront.
bool signs(std::string_view parameter) {
  return std::ranges::any_of(
      std::array{"X-Amz-", "X-Goog-", "Expires=", "Policy=", "Signature=", "Key-Pair-Id="},
      [&](std::string_view start) { return parameter.starts_with(start); });
}

/// A URL that is signed anew still leads to the same object. The rest of its query may say which that is.
std::string without_signature(const std::string& url) {
  std::string kept(detail::without_query(url));
  for (const auto part :
       std::views::split(std::string_view(url).substr(std::min(kept.size() + 1, url.size())), '&')) {
    const std::string_view parameter(part.begin(), part.end());
    if (!signs(parameter)) kept.append("&").append(parameter);
  }
  return kept;
}

class Object final : public OpenFile {
 public:
  Object(Resource resource, FileStatus status, bool has_ranges, const std::string& location,
         const std::stop_token& stop)
      : OpenFile(std::move(status)), resource_(std::move(resource)), has_ranges_(has_ranges) {
    state_.get().location = location;
    // With no version, a block that was kept could not be told from the present one.
    if (resource_.settings.cache.empty() || this->status().version.empty()) return;
    cache_.emplace(resource_.settings);
    // A version tells only the editions of one object apart, and a redirect may come to lead to another.
    key_ = fmt::format("{}\n{}\n{}\n{}", without_signature(resource_.request(stop).url),
                       without_signature(location), this->status().version, this->status().size);
  }

  std::size_t read(std::uint64_t offset, std::span<char> into, const std::stop_token& stop) const override {
    if (into.empty() || offset >= status().size) return 0;
    into = into.first(std::min(into.size(), status().size - offset));
    if (!cache_ && (into.size() <= 2 * part_size || !has_ranges_)) {
      supply_of(offset, into.size(), stop)(into);
      return into.size();
    }
    // One connection to an object store is slower than a network is.
    const std::uint64_t size = cache_ ? BlockCache::block_size : part_size;
    const std::uint64_t first = offset / size;
    const std::uint64_t count = (offset + into.size() - 1) / size + 1 - first;
    detail::at_once(count, 16, stop, [&](std::size_t i, const std::stop_token& ended) {
      const std::uint64_t start = (first + i) * size;
      const std::uint64_t from = std::max(start, offset);
      read_part(start, from, into.subspan(from - offset, std::min(start + size, offset + into.size()) - from),
                ended);
    });
    return into.size();
  }

 private:
  static constexpr std::size_t part_size = 4U << 20U;

  struct State {
    std::timed_mutex mutex;
    /// Where the server last redirected to. Going there at once saves a round trip.
    std::string location;
    std::unique_ptr<Spool> spool;
  };

  /// Reads from `offset` on, within the part or block that begins at `start`.
  void read_part(std::uint64_t start, std::uint64_t offset, std::span<char> into,
                 const std::stop_token& stop) const {
    if (!cache_) return supply_of(offset, into.size(), stop)(into);
    const std::size_t size = std::min(BlockCache::block_size, status().size - start);
    cache_->read({fmt::format("{}\n{}", key_, start), size, [&] { return supply_of(start, size, stop); }},
                 offset - start, into, stop);
  }

  BlockCache::Supply supply_of(std::uint64_t offset, std::size_t size, const std::stop_token& stop) const {
    const Edition edition{status().size, status().version};
    State& state = state_.get();
    if (!has_ranges_) {
      return [this, &state, edition, offset, stop](std::span<char> into) mutable {
        const auto lock = lock_unless_stopped(state.mutex, stop);
        if (!state.spool) state.spool = std::make_unique<Spool>(resource_, edition);
        try {
          state.spool->read(std::exchange(offset, offset + into.size()), into, stop);
        } catch (...) {
          state.spool.reset();  // It may have lost bytes.
          throw;
        }
      };
    }
    const auto turn = std::make_shared<Turn>(stop);
    const std::scoped_lock lock(state.mutex);
    const auto download =
        std::make_shared<Download>(resource_, offset, offset + size, edition, state.location);
    return [&state, turn, download, stop](std::span<char> into) {
      download->read(into, stop);
      const std::scoped_lock again(state.mutex);
      state.location = download->location();
    };
  }

  Resource resource_;
  bool has_ranges_;
  std::optional<BlockCache> cache_;
  std::string key_;
  mutable PerProcess<State> state_;
};

std::uint64_t size_by_counting(const Resource& resource, const Edition& edition,
                               const std::stop_token& stop) {
  Download whole(resource, 0, Download::to_the_end, edition);
  std::string block(copy_size, '\0');
  std::uint64_t size = 0;
  while (const std::size_t count = whole.read_some(block, stop)) size += count;
  return size;
}

}  // namespace

std::unique_ptr<OpenFile> open_object(Resource resource, const std::stop_token& stop) {
  const Turn turn(stop);
  Download probe(resource, 0, 1);
  const std::optional<Edition> edition = probe.begin(stop);
  if (!edition) return nullptr;
  // Reading the reply to its end lets the connection be used again.
  if (char first = 0; probe.is_ranged()) probe.read({&first, 1}, stop);
  FileStatus status{FileKind::file,
                    edition->size ? *edition->size : size_by_counting(resource, *edition, stop),
                    edition->version};
  // File servers redirect from a folder's name to that name with a slash, and then send a page of links.
  if (probe.location().ends_with('/')) status = {FileKind::folder};
  return std::make_unique<Object>(std::move(resource), std::move(status), probe.is_ranged() && edition->size,
                                  probe.location(), stop);
}

FileStatus read_range(const Resource& resource, std::uint64_t offset, std::span<char> into,
                      const std::stop_token& stop) {
  if (resource.settings.cache.empty() && !into.empty()) {
    const Turn turn(stop);
    Download range(resource, offset, offset + into.size());
    const std::optional<Edition> edition = range.begin(stop);
    if (!edition) return {};
    if (edition->size > offset) {
      range.read(into, stop);
      return {FileKind::file, edition->size.value_or(0), edition->version};
    }
  }
  const std::unique_ptr<OpenFile> file = open_object(resource, stop);
  if (!file) return {};
  file->read(offset, into, stop);
  return file->status();
}

std::optional<std::string> read_object(const Resource& resource, std::size_t limit,
                                       const std::stop_token& stop) {
  std::string contents;
  if (!resource.settings.cache.empty()) {
    const std::unique_ptr<OpenFile> file = open_object(resource, stop);
    if (!file) return std::nullopt;
    detail::expect_within(limit, file->status().size, resource.path);
    contents.resize(file->status().size);
    file->read(0, contents, stop);
    return contents;
  }

  const Turn turn(stop);
  Download whole(resource, 0, Download::to_the_end);
  const std::optional<Edition> edition = whole.begin(stop);
  if (!edition) return std::nullopt;
  detail::expect_within(limit, edition->size.value_or(0), resource.path);
  for (std::size_t room = edition->size.value_or(copy_size), size = 0;; room = size) {
    contents.resize(size + room);
    size += whole.read(std::span(contents).subspan(size), stop);
    detail::expect_within(limit, size, resource.path);
    if (edition->size || size < contents.size()) {
      contents.resize(size);
      return contents;
    }
  }
}

}  // namespace millstream::remote
