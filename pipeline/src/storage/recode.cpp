#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "storage/blocks.hpp"

namespace millstream::detail {
namespace {

class Recoder final : public Blocks {
 public:
  Recoder(std::unique_ptr<Blocks> input, std::string name, std::string encoding)
      : input_(std::move(input)),
        name_(std::move(name)),
        encoding_(std::move(encoding)),
        iconv_(iconv_open("UTF-8", encoding_.c_str())) {
    if (reinterpret_cast<std::intptr_t>(iconv_) == -1)
      throw std::invalid_argument("the encoding '" + encoding_ +
                                  "' is not among those that `iconv -l` lists");
  }
  Recoder(const Recoder&) = delete;
  Recoder& operator=(const Recoder&) = delete;
  ~Recoder() override { iconv_close(iconv_); }

  std::string_view next() override {
    char* out = block_.data();
    std::size_t room = block_.size();
    while (true) {
      char* in = pending_.data();
      std::size_t left = pending_.size();
      const bool invalid = iconv(iconv_, &in, &left, &out, &room) == SIZE_MAX && errno == EILSEQ;
      pending_.erase(0, pending_.size() - left);
      if (room < block_.size()) break;
      if (!invalid && read_more()) continue;
      if (!pending_.empty()) {
        throw Error({name_, std::max(feeds_, returns_) + 1}, {}, "the text is not " + encoding_,
                    "name the file's encoding with --encoding");
      }
      iconv(iconv_, nullptr, nullptr, &out, &room);  // It may hold back a letter that an accent could follow.
      break;
    }
    feeds_ += std::count(block_.data(), out, '\n');
    returns_ += std::count(block_.data(), out, '\r');
    return {block_.data(), out};
  }

 private:
  bool read_more() {
    const std::string_view more = input_->next();
    pending_ += more;
    return !more.empty();
  }

  std::unique_ptr<Blocks> input_;
  std::string name_;
  std::string encoding_;
  iconv_t iconv_;
  std::string pending_;
  std::array<char, usual_size> block_{};
  std::uint64_t feeds_ = 0;
  std::uint64_t returns_ = 0;
};

}  // namespace

std::unique_ptr<Blocks> recoded(std::unique_ptr<Blocks> input, std::string name, std::string encoding) {
  return std::make_unique<Recoder>(std::move(input), std::move(name), std::move(encoding));
}

}  // namespace millstream::detail
