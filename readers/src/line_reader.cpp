#include "millstream/readers/detail/line_reader.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <utility>

#include "millstream/pipeline/detail/files.hpp"

namespace millstream::detail {

LineReader::LineReader(const std::string& path)
    : name_(path), stream_(std::make_unique<std::ifstream>(path, std::ios::binary)) {
  if (!*stream_) throw_file_error(name_);
}

LineReader::LineReader(std::string_view text, std::string name)
    : name_(std::move(name)), stream_(std::make_unique<std::istringstream>(std::string(text))) {}

std::optional<std::string_view> LineReader::next() {
  if (start_ == buffer_.size() && !refill()) return std::nullopt;
  if (std::exchange(after_return_, false) && buffer_[start_] == '\n') {
    if (++start_ == buffer_.size() && !refill()) return std::nullopt;
  }

  ++line_;
  std::size_t length = 0;
  do {
    const std::string_view rest = std::string_view(buffer_).substr(start_ + length);
    length += std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; }) - rest.begin();
    if (length > longest_line) throw Error(origin(), {}, "the line is over the limit of 1 MiB");
  } while (start_ + length == buffer_.size() && refill());

  std::string_view line = std::string_view(buffer_).substr(start_, length);
  start_ += length;
  if (start_ < buffer_.size()) after_return_ = buffer_[start_++] == '\r';
  if (line_ == 1 && line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  return line;
}

bool LineReader::refill() {
  constexpr std::streamsize block = 1U << 16U;
  buffer_.erase(0, std::exchange(start_, 0));
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + block);
  if (stream_->read(&buffer_[kept], block).bad()) throw_file_error(name_);
  buffer_.resize(kept + stream_->gcount());
  return buffer_.size() > kept;
}

}  // namespace millstream::detail
