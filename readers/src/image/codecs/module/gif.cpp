#include <gif_lib.h>

#include <algorithm>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#include "image/codecs/faults.hpp"
#include "image/codecs/module.hpp"

namespace millstream::detail {
namespace {

/// A file in memory, opened with giflib.
class GifFile {
 public:
  explicit GifFile(std::string_view bytes) : unread_(bytes) {
    int code = 0;
    gif_.reset(DGifOpen(this, read, &code));
    if (!gif_) fail(code, ends_in_header);
  }
  GifFile(const GifFile&) = delete;
  GifFile& operator=(const GifFile&) = delete;

  /// Reads up to the pixels of the first frame. Returns the index of its transparent colour.
  int find_first_frame() {
    GraphicsControlBlock control{.TransparentColor = NO_TRANSPARENT_COLOR};
    for (GifRecordType record{}; record != IMAGE_DESC_RECORD_TYPE;) {
      check(DGifGetRecordType(gif_.get(), &record), ends_in_header);
      if (record == TERMINATE_RECORD_TYPE) throw Error("the GIF has no frame");
      if (record != EXTENSION_RECORD_TYPE) continue;
      int kind = 0;
      GifByteType* block = nullptr;  // It starts with its length.
      check(DGifGetExtension(gif_.get(), &kind, &block), ends_in_header);
      if (kind == GRAPHICS_EXT_FUNC_CODE && block != nullptr)
        DGifExtensionToGCB(block[0], block + 1, &control);
      while (block != nullptr) check(DGifGetExtensionNext(gif_.get(), &block), ends_in_header);
    }
    check(DGifGetImageDesc(gif_.get()), ends_in_header);
    return control.TransparentColor;
  }

  void read_row(std::vector<GifPixelType>& row) {
    check(DGifGetLine(gif_.get(), row.data(), static_cast<int>(row.size())), ends_in_pixels);
  }

  const GifFileType* operator->() const { return gif_.get(); }

 private:
  void check(int status, const char* if_truncated) const {
    if (status != GIF_OK || ran_out_) fail(gif_->Error, if_truncated);
  }

  [[noreturn]] void fail(int code, const char* if_truncated) const {
    if (ran_out_) throw Error(if_truncated);
    if (code == D_GIF_ERR_NOT_ENOUGH_MEM) throw std::bad_alloc();
    const char* cause = GifErrorString(code);
    throw Error(fmt::format("the GIF cannot be decoded: {}", cause != nullptr ? cause : "it is damaged"));
  }

  static int read(GifFileType* gif, GifByteType* out, int size) {
    GifFile& file = *static_cast<GifFile*>(gif->UserData);
    const std::size_t count = file.unread_.copy(reinterpret_cast<char*>(out), size);
    file.unread_.remove_prefix(count);
    if (std::cmp_less(count, size)) file.ran_out_ = true;
    return static_cast<int>(count);
  }

  std::string_view unread_;
  bool ran_out_ = false;
  std::unique_ptr<GifFileType, void (*)(GifFileType*)> gif_{
      nullptr, [](GifFileType* gif) { DGifCloseFile(gif, nullptr); }};
};

/// The rows of a frame, in the order that they are stored.
std::vector<int> stored_rows(const GifImageDesc& frame) {
  using Passes = std::vector<std::pair<int, int>>;  // The first row of each, and its step.
  std::vector<int> rows;
  for (const auto& [first, step] :
       frame.Interlace ? Passes{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : Passes{{0, 1}}) {
    for (int y = first; y < frame.Height; y += step) rows.push_back(frame.Top + y);
  }
  return rows;
}

Raster decode_gif(std::string_view bytes) {
  GifFile file(bytes);
  const int transparent = file.find_first_frame();
  const GifImageDesc& frame = file->Image;
  checked_extent(frame.Width, frame.Height);
  const ColorMapObject* palette = frame.ColorMap != nullptr ? frame.ColorMap : file->SColorMap;
  if (palette == nullptr) throw Error("the GIF has no palette");

  // A frame may pass the edge of the screen, and what it leaves of the screen is transparent.
  Raster raster(std::max(file->SWidth, frame.Left + frame.Width),
                std::max(file->SHeight, frame.Top + frame.Height));
  if (frame.Width < raster.rgba.cols || frame.Height < raster.rgba.rows) raster.rgba = cv::Vec4b();
  std::vector<GifPixelType> row(frame.Width);
  for (const int y : stored_rows(frame)) {
    file.read_row(row);
    std::ranges::transform(row, raster.rgba[y] + frame.Left, [&](GifPixelType index) {
      if (index == transparent && index >= palette->ColorCount) return cv::Vec4b();
      if (index >= palette->ColorCount)
        throw Error("the GIF cannot be decoded: a colour is not in its palette");
      const GifColorType& color = palette->Colors[index];
      return cv::Vec4b(color.Red, color.Green, color.Blue, index == transparent ? 0 : 255);
    });
  }
  return raster;
}

}  // namespace
}  // namespace millstream::detail

void millstream_decode_gif(std::string_view bytes, millstream::detail::Raster& raster) {
  raster = millstream::detail::decode_gif(bytes);
}
