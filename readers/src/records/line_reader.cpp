#include "millstream/readers/detail/line_reader.hpp"

#include <algorithm>
#include <utility>
#include "millstream/readers/detail/text.hpp"

namespace millstream::detail {

LineReader::LineReader(const std::string& path, std::string separator)
    : LineReader(ByteStream(path), std::move(separator)) {}

LineReader::LineReader(ByteStream stream, std::string separator)
    : name_(stream.name()), stream_(std::move(stream)), separator_(std::move(separator)) {}

LineReader LineReader::of_text(std::string_view text, std::string name) {
  LineReader reader;
  reader.name_ = std::move(name);
  reader.buffer_ = text;
  reader.has_returns_ = true;
  return reader;
}

bool LineReader::has_line() {
  if (found_) return true;
  if (start_ < buffer_.size() && std::exchange(after_return_, false) && buffer_[start_] == '\n') ++start_;
  const std::string_view rest = std::string_view(buffer_).substr(start_);
  std::size_t end = 0;
  if (separator_.empty() && !has_returns_) {
    end = std::min(rest.find('\n', length_), rest.size());
  } else if (separator_.empty()) {
    // memchr is fast but takes one byte. Searching in short spans keeps a file with only CRs linear.
    for (end = length_; end < rest.size();) {
      const std::string_view span = rest.substr(end, 256);
      const std::string_view before_feed = span.substr(0, span.find('\n'));
      const std::size_t clear = std::min(before_feed.find('\r'), before_feed.size());
      end += clear;
      if (clear < span.size()) break;
    }
  } else {
    end = std::min(rest.find(separator_, length_), rest.size());
  }
  found_ = end < rest.size() || !stream_;
  // The end of the buffer may be the start of a separator.
  length_ = found_ ? end : end - std::min(end, separator_.size());
  return found_ || length_ > longest_line;
}

std::optional<std::string_view> LineReader::next() {
  while (!found_ && !has_line()) refill();
  if (start_ == buffer_.size()) return std::nullopt;

  ++line_;
  if (length_ > longest_line) throw Error(origin(), {}, "the line is over the limit of 16 MiB");
  std::string_view line = std::string_view(buffer_).substr(start_, length_);
  start_ += std::exchange(length_, 0);
  found_ = false;
  if (start_ < buffer_.size()) {
    after_return_ = separator_.empty() && buffer_[start_] == '\r';
    start_ += std::max<std::size_t>(separator_.size(), 1);
  }
  return line_ == 1 ? without_byte_order_mark(line) : line;
}

std::string_view LineReader::peek(std::size_t size) {
  while (stream_ && buffer_.size() - start_ < size) refill();
  return std::string_view(buffer_).substr(start_, size);
}

std::string_view LineReader::next_block() {
  if (start_ == buffer_.size()) refill();
  length_ = 0;
  found_ = false;
  return std::string_view(buffer_).substr(std::exchange(start_, buffer_.size()));
}

void LineReader::refill() {
  constexpr std::size_t block = 1U << 16U;
  buffer_.erase(0, std::exchange(start_, 0));
  const std::size_t kept = buffer_.size();
  if (stream_) buffer_ += stream_->read_some(block);
  has_returns_ = has_returns_ || buffer_.find('\r', kept) != std::string::npos;
  if (buffer_.size() == kept) stream_.reset();
}

}  // namespace millstream::detail
