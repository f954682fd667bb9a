#include <array>
#include <cerrno>
#include <csetjmp>
#include <cstdio>
#include <memory>
#include <mutex>
#include <new>
#include <string>
#include <vector>

#include "image/codecs/faults.hpp"
#include "image/codecs/module.hpp"

// It comes last, since it defines macros with common names.
#include <netpbm/pam.h>

#include "millstream/pipeline/detail/fork.hpp"

namespace millstream::detail {
namespace {

/// A file in memory, opened with libnetpbm. That library has one error handler for the whole process, and
/// would print and exit without it, so only one file is open at a time.
class NetpbmFile {
 public:
  explicit NetpbmFile(std::string_view bytes) : bytes_(bytes) {
    // It reads one byte past the last number of a text file, which need not have one.
    if (is_text()) bytes_ = ended_.append(bytes).append(1, '\n');
    file_.reset(fmemopen(const_cast<char*>(bytes_.data()), bytes_.size(), "r"));
    if (!file_) throw std::bad_alloc();
    attempt(ends_in_header,
            [this] { pnm_readpaminit(file_.get(), &header_, PAM_STRUCT_SIZE(opacity_plane)); });
    checked_extent(header_.width, header_.height);
    if (header_.visual == 0 || header_.depth > 4)
      throw unsupported("PAM files that are neither grey nor RGB");
    // A few bytes that claim a huge picture must not cost its memory.
    if (least_row_size() * header_.height > bytes_.size() - std::ftell(file_.get()))
      throw Error(ends_in_pixels);
  }

  const pam& header() const { return header_; }

  void read_row(std::vector<tuple>& row) {
    attempt(ends_in_pixels, [&] { pnm_readpamrow(&header_, row.data()); });
  }

 private:
  bool is_text() const { return bytes_[1] <= '3'; }

  std::size_t least_row_size() const {
    const std::size_t samples = std::size_t{header_.depth} * header_.width;
    if (is_text()) return samples;
    return header_.format == RPBM_FORMAT ? (samples + 7) / 8 : samples * header_.bytes_per_sample;
  }

  /// libnetpbm leaves a failed call by longjmp, so `call` must hold nothing with a destructor.
  template <class Call>
  static bool succeeds(const Call& call) {
    std::jmp_buf landing;
    if (setjmp(landing) != 0) return false;
    pm_setjmpbuf(&landing);
    call();
    return true;
  }

  template <class Call>
  void attempt(const char* if_truncated, const Call& call) {
    pm_setusererrormsgfn([](const char* text) { std::snprintf(message.data(), message.size(), "%s", text); });
    errno = 0;
    const bool succeeded = succeeds(call);
    pm_setjmpbuf(nullptr);
    pm_setusererrormsgfn(nullptr);
    if (succeeded) return;
    if (errno == ENOMEM) throw std::bad_alloc();
    if (std::feof(file_.get()) != 0) throw Error(if_truncated);
    throw Error(fmt::format("the Netpbm file cannot be decoded: {}", message.data()));
  }

  static inline ForkSafeMutex library;
  static inline std::array<char, 200> message{};

  std::scoped_lock<ForkSafeMutex> lock_{library};
  std::string_view bytes_;
  std::string ended_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr,
                                                        [](std::FILE* file) { return std::fclose(file); }};
  pam header_{};
};

Raster decode_netpbm(std::string_view bytes) {
  NetpbmFile file(bytes);
  const pam& header = file.header();
  std::vector<std::uint8_t> levels(header.maxval + 1);
  for (sample value = 0; value <= header.maxval; ++value)
    levels[value] = (value * 255 + header.maxval / 2) / header.maxval;

  std::vector<sample> samples(std::size_t{header.depth} * header.width);
  std::vector<tuple> row(header.width);
  for (std::size_t x = 0; x < row.size(); ++x) row[x] = &samples[x * header.depth];

  Raster raster(header.width, header.height);
  const std::size_t step = header.color_depth == 3 ? 1 : 0;
  for (int y = 0; y < header.height; ++y) {
    file.read_row(row);  // It refuses a sample over maxval.
    cv::Vec4b* out = raster.rgba[y];
    for (const sample* pixel : row) {
      const std::uint8_t alpha = header.have_opacity != 0 ? levels[pixel[header.opacity_plane]] : 255;
      *out++ = {levels[pixel[0]], levels[pixel[step]], levels[pixel[2 * step]], alpha};
    }
  }
  return raster;
}

}  // namespace
}  // namespace millstream::detail

void millstream_decode_netpbm(std::string_view bytes, millstream::detail::Raster& raster) {
  raster = millstream::detail::decode_netpbm(bytes);
}
