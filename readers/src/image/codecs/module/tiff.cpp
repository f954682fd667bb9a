#include <tiffio.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <new>
#include <optional>
#include <vector>

#include "image/codecs/faults.hpp"
#include "image/codecs/module.hpp"

namespace millstream::detail {
namespace {

static_assert(std::endian::native == std::endian::little,
              "libtiff packs a pixel with red as its lowest byte");

/// A file in memory, opened with libtiff, whose messages it keeps from being printed.
class TiffFile {
 public:
  explicit TiffFile(std::string_view bytes) : bytes_(bytes) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                   TIFFOpenOptionsFree);
    if (!options) throw std::bad_alloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
    // The largest picture in one strip of 16-bit RGBA.
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), 8 * Image::most_pixels);
    const auto write = [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; };
    const auto close = [](thandle_t) { return 0; };
    const auto size = [](thandle_t file) -> toff_t { return static_cast<TiffFile*>(file)->bytes_.size(); };
    errno = 0;  // libtiff has no codes for its errors, but a failed allocation sets this.
    tiff_.reset(TIFFClientOpenExt("image", "rm", this, read, write, seek, close, size, nullptr, nullptr,
                                  options.get()));
    if (tiff_) fault_.front() = '\0';  // It was in a tag that libtiff can do without.
    check(tiff_ != nullptr, ends_in_header);
    fit_buffer_to_tiles();
  }
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  TIFF* get() const { return tiff_.get(); }

  /// libtiff may report success after a fault, with pixels that it has made up.
  void check(bool succeeded, const char* if_truncated) const {
    if (out_of_memory_) throw std::bad_alloc();
    if (ran_out_) throw Error(if_truncated);
    if (fault_.front() != '\0') throw Error(fmt::format("the TIFF cannot be decoded: {}", fault_.data()));
    if (!succeeded) throw Error("the TIFF cannot be decoded");
  }

 private:
  /// libtiff 4.5 rounds its buffer up to a KiB, and then refuses uncompressed tiles that do not fill it.
  void fit_buffer_to_tiles() {
    std::uint16_t compression = 0;
    TIFFGetFieldDefaulted(get(), TIFFTAG_COMPRESSION, &compression);
    if (TIFFIsTiled(get()) == 0 || compression != COMPRESSION_NONE) return;
    tile_.resize(std::min<std::uint64_t>(TIFFTileSize64(get()), bytes_.size()));
    TIFFReadBufferSetup(get(), tile_.data(), std::ssize(tile_));
  }

  static tmsize_t read(thandle_t handle, void* out, tmsize_t size) {
    TiffFile& file = *static_cast<TiffFile*>(handle);
    const auto count = static_cast<tmsize_t>(
        file.bytes_.copy(static_cast<char*>(out), size, std::min<toff_t>(file.place_, file.bytes_.size())));
    file.place_ += count;
    if (count < size) file.ran_out_ = true;
    return count;
  }

  static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    TiffFile& file = *static_cast<TiffFile*>(handle);
    if (whence == SEEK_CUR) offset += file.place_;
    if (whence == SEEK_END) offset += file.bytes_.size();
    return file.place_ = offset;
  }

  static int on_error(TIFF* /*tiff*/, void* handle, const char* /*source*/, const char* format,
                      va_list values) {
    if (errno == ENOMEM) static_cast<TiffFile*>(handle)->out_of_memory_ = true;
    auto& fault = static_cast<TiffFile*>(handle)->fault_;
    if (fault.front() == '\0') std::vsnprintf(fault.data(), fault.size(), format, values);
    return 1;
  }

  /// Most warnings concern tags, but these decompressors only warn of damaged pixels.
  static int on_warning(TIFF* tiff, void* handle, const char* source, const char* format, va_list values) {
    const std::string_view name = source != nullptr ? source : "";
    const bool damage = name.starts_with("Fax") || name == "JPEGLib" || name == "PackBitsDecode";
    return damage ? on_error(tiff, handle, source, format, values) : 1;
  }

  std::string_view bytes_;
  toff_t place_ = 0;
  bool ran_out_ = false;
  bool out_of_memory_ = false;
  std::array<char, 256> fault_{};
  std::vector<char> tile_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

/// Converts a tile or a strip of grey or palette pixels, with the second sample as alpha. libtiff's own
/// routines drop the alpha of all but 8-bit grey, and lose their place in a partial tile of 16 bits.
void put_mapped(TIFFRGBAImage* image, std::uint32_t* out, std::uint32_t /*x*/, std::uint32_t /*y*/,
                std::uint32_t width, std::uint32_t height, std::int32_t in_skew, std::int32_t out_skew,
                unsigned char* in) {  // NOLINT(readability-non-const-parameter): libtiff's signature.
  std::uint32_t* const* colors = image->photometric == PHOTOMETRIC_PALETTE ? image->PALmap : image->BWmap;
  const std::ptrdiff_t sample_size = image->bitspersample / 8;
  const std::ptrdiff_t pixel_size = sample_size * image->samplesperpixel;
  for (std::uint32_t y = 0; y < height; ++y, in += in_skew * pixel_size, out += out_skew) {
    for (std::uint32_t x = 0; x < width; ++x, in += pixel_size) {
      const std::uint32_t alpha = pixel_size > sample_size ? in[2 * sample_size - 1] : 255;
      *out++ = (*colors[in[sample_size - 1]] & 0xFFFFFFU) | alpha << 24U;
    }
  }
}

/// What the file says of its first sample beyond the colours, if anything.
std::optional<int> extra_sample(TIFF* tiff) {
  std::uint16_t count = 0;
  const std::uint16_t* kinds = nullptr;
  if (TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds) == 0 || count == 0) return std::nullopt;
  return kinds[0];
}

/// libtiff would take them for unsigned ones, and programs disagree on which of their values is black.
void refuse_signed_samples(TIFF* tiff) {
  std::uint16_t format = 0;
  TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &format);
  if (format == SAMPLEFORMAT_INT || format == SAMPLEFORMAT_COMPLEXINT)
    throw unsupported("TIFF files of signed samples");
}

Raster decode_tiff(std::string_view bytes) {
  TiffFile file(bytes);
  refuse_signed_samples(file.get());
  TIFFRGBAImage image{};
  std::array<char, 1024> refusal{};
  if (TIFFRGBAImageBegin(&image, file.get(), 1, refusal.data()) == 0)
    throw Error(fmt::format("this kind of TIFF is not supported: {}", refusal.data()), conversion_hint);
  const std::unique_ptr<TIFFRGBAImage, decltype(&TIFFRGBAImageEnd)> owner(&image, TIFFRGBAImageEnd);

  Raster raster(image.width, image.height);
  // libtiff would mirror the picture but never turn it, so it is asked to do neither.
  raster.orientation = image.req_orientation = image.orientation;
  const std::optional<int> extra = extra_sample(file.get());
  const bool mapped = image.BWmap != nullptr || image.PALmap != nullptr;
  if (mapped && image.isContig != 0 && image.bitspersample >= 8) {
    image.put.contig = put_mapped;
    raster.premultiplied = extra == EXTRASAMPLE_ASSOCALPHA;
  } else {
    // libtiff multiplies by alpha where the file says that this is still to do. OpenCV's files say nothing.
    raster.premultiplied = extra.has_value();
  }
  const int status = TIFFRGBAImageGet(&image, raster.rgba.ptr<std::uint32_t>(), image.width, image.height);
  file.check(status != 0, ends_in_pixels);
  if (!extra) raster.ignore_empty_alpha();
  if (extra == EXTRASAMPLE_UNSPECIFIED) raster.ignore_alpha();  // It is data, such as infrared.
  return raster;
}

}  // namespace
}  // namespace millstream::detail

void millstream_decode_tiff(std::string_view bytes, millstream::detail::Raster& raster) {
  raster = millstream::detail::decode_tiff(bytes);
}
