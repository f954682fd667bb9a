#include "remote/download.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "millstream/pipeline/detail/urls.hpp"
#include "storage/schemes.hpp"

namespace millstream::remote {
namespace {

/// The number that follows the first `mark` in a header, or that starts the header if `mark` is empty.
std::optional<std::uint64_t> number_after(std::string_view mark, std::string_view header) {
  const std::size_t at = header.find(mark);
  std::uint64_t number = 0;
  if (at == std::string_view::npos ||
      std::from_chars(header.begin() + at + mark.size(), header.end(), number).ec != std::errc())
    return std::nullopt;
  return number;
}

std::string version_in(const Exchange& reply) {
  const std::string tag = reply.header("etag");
  return tag.empty() ? reply.header("last-modified") : tag;
}

/// A web server may pack a file although it was asked not to, and some give a gzip file's own packing as its
/// encoding. S3 always sends an object as it was stored.
void expect_stored_bytes(const std::string& path, const Exchange& reply) {
  const std::string encoding = in_small_letters(reply.header("content-encoding"));
  if (encoding.empty() || encoding == "identity" || path.starts_with("s3://")) return;
  const std::string name = in_small_letters(detail::without_query(path));
  if ((encoding == "gzip" || encoding == "x-gzip") && (name.ends_with(".gz") || name.ends_with(".tgz")))
    return;
  throw Setback{fmt::format("the server sent the file with the Content-Encoding '{}'",
                            detail::one_line(encoding.substr(0, 80))),
                Setback::Kind::lasting, "serve it as it is stored, with no Content-Encoding"};
}

}  // namespace

Download::Download(const Resource& resource, std::uint64_t offset, std::uint64_t end,
                   std::optional<Edition> edition, std::string location)
    : resource_(&resource),
      offset_(offset),
      end_(end),
      edition_(std::move(edition)),
      location_(std::move(location)) {}

/// False if nothing is there.
bool Download::connect(const std::stop_token& stop) {
  std::string range = fmt::format("{}-", offset_);
  if (end_ != to_the_end) range += std::to_string(end_ - 1);
  std::unique_ptr<Exchange> reply = ask(*resource_, range == "0-" ? "" : range, location_, stop);
  if (!reply) return false;
  if (reply->status() != 416) expect_stored_bytes(resource_->path, *reply);

  // "bytes 0-9/100"
  const std::string sent = reply->header("content-range");
  is_ranged_ = reply->status() != 200;
  reply_offset_ = 0;
  if (reply->status() == 416) {  // The range starts past the end, as any does in an empty object.
    reply->read_text(1U << 16U, stop);
    reply_end_ = 0;
    expect({offset_ == 0 ? 0 : number_after("/", sent), {}});
    end_ = 0;
    if (offset_ > 0 && edition_ && edition_->size > offset_) detail::throw_changed(resource_->path);
  } else if (is_ranged_) {
    reply_offset_ = number_after(" ", sent).value_or(to_the_end);
    reply_end_ = number_after("-", sent).value_or(0) + 1;
    expect({number_after("/", sent), version_in(*reply)});
    if (reply_offset_ > offset_ || reply_end_ <= offset_)
      throw Setback{"the server sent another range than the one that was asked for", Setback::Kind::lasting};
  } else {
    const std::optional<std::uint64_t> size = number_after("", reply->header("content-length"));
    reply_end_ = size.value_or(to_the_end);
    expect({size, version_in(*reply)});
  }
  reply_ = std::move(reply);
  return true;
}

void Download::expect(const Edition& edition) {
  if (!edition_) edition_ = edition;
  if (edition.version != edition_->version ||
      (edition.size && edition_->size && edition.size != edition_->size))
    detail::throw_changed(resource_->path);
  end_ = std::min(end_, edition.size.value_or(end_));
}

std::optional<Edition> Download::begin(const std::stop_token& stop) {
  return retried(*resource_, stop, [&] { return connect(stop); }) ? edition_ : std::nullopt;
}

std::size_t Download::receive(std::span<char> into, const std::stop_token& stop) {
  if (reply_offset_ == reply_end_) reply_.reset();  // A server may send less than was asked for.
  if (!reply_ && !connect(stop))
    throw RunFault({resource_->path}, {},
                   "the file was deleted while it was being read: the server answered 404");
  while (offset_ < end_) {
    // A server that ignores ranges starts again at the first byte.
    const bool is_behind = reply_offset_ < offset_;
    const std::uint64_t wanted = (is_behind ? offset_ : std::min(end_, reply_end_)) - reply_offset_;
    const std::size_t count = reply_->read_some(into.first(std::min(into.size(), wanted)), stop);
    if (count == 0 && (is_behind || reply_end_ != to_the_end || (edition_ && edition_->size)))
      throw Setback{"the reply was cut short"};
    reply_offset_ += count;
    if (is_behind) continue;
    offset_ += count;
    if (count == 0) end_ = offset_;
    return count;
  }
  return 0;
}

std::size_t Download::read_some(std::span<char> into, const std::stop_token& stop) {
  if (offset_ >= end_) return 0;
  // The attempts are counted anew once one has brought a byte.
  return retried(*resource_, stop, [&] {
    try {
      return receive(into, stop);
    } catch (const Setback&) {
      reply_.reset();
      throw;
    }
  });
}

std::size_t Download::read(std::span<char> into, const std::stop_token& stop) {
  std::size_t done = 0;
  while (done < into.size()) {
    const std::size_t count = read_some(into.subspan(done), stop);
    if (count == 0) break;
    done += count;
  }
  return done;
}

}  // namespace millstream::remote
