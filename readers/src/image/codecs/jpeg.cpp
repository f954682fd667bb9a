#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <new>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

// jpeglib.h needs <cstdio> before it, and jerror.h needs jpeglib.h.
#include <jpeglib.h>

#include <jerror.h>

#include "image/codecs/codecs.hpp"
#include "image/codecs/numbers.hpp"
#include "image/codecs/orientation.hpp"
#include "image/geometry/resample.hpp"
#include "image/jpeg/baseline.hpp"
#include "image/mat.hpp"

namespace millstream::detail {
namespace {

/// Colour is interpolated from the neighbouring samples, so the columns at a cut edge come out wrong.
constexpr int column_margin = 4;

/// Encoders write about ten. Each costs a pass over the whole picture, however few bytes it has.
constexpr int most_scans = 500;
constexpr const char* lossless_files = "lossless and hierarchical JPEG files";

constexpr int band_height = 16;

constexpr std::string_view end_marker = "\xFF\xD9";

/// Adobe's programs store inks inverted, as the light that they let through, and all others follow them.
Image from_inks(const cv::Mat4b& inks) {
  Image image = Image::blank(inks.cols, inks.rows, Color::rgb);
  auto out = image.pixels.begin();
  for (const cv::Vec4b& pixel : std::span(inks[0], inks.total()))
    for (int channel = 0; channel < 3; ++channel) *out++ = (pixel[channel] * pixel[3] + 127) / 255;
  return image;
}

/// Zeros decode as pixels, so a copy that stopped in a preallocated file would seem whole. The first is kept,
/// since coded pixels may end with one.
std::string_view without_zero_tail(std::string_view file) {
  return file.substr(0, file.find_last_not_of('\0') + 2);
}

class Decompressor {
 public:
  Decompressor() {
    info_.err = jpeg_std_error(&errors_);
    info_.client_data = this;
    errors_.error_exit = escape;
    errors_.emit_message = on_message;
    progress_.progress_monitor = on_progress;
  }
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  ~Decompressor() { jpeg_destroy_decompress(&info_); }

  Extent read_header(std::string_view file) {
    const std::string_view bytes = without_zero_tail(file);
    attempt(ends_in_header, [&] {
      jpeg_create_decompress(&info_);
      jpeg_mem_src(&info_, reinterpret_cast<const JOCTET*>(bytes.data()), bytes.size());
      jpeg_set_marker_processor(&info_, JPEG_APP0 + 1, on_app1);
      jpeg_read_header(&info_, TRUE);
    });
    const Extent extent = checked_extent(info_.image_width, info_.image_height);
    const jpeg_component_info& first = *info_.cur_comp_info[0];
    // libjpeg-turbo 3 takes lossless files, whose blocks are single samples, but cannot crop or reduce them.
    if (std::max(first.width_in_blocks, first.height_in_blocks) > 1 &&
        first.width_in_blocks == first.downsampled_width &&
        first.height_in_blocks == first.downsampled_height)
      throw unsupported(lossless_files);
    // A few bytes that claim a huge picture must not cost its memory. A Huffman code has at least a bit.
    if (info_.arith_code == FALSE &&
        std::size_t{first.width_in_blocks} * first.height_in_blocks > 8 * file.size())
      throw Error(ends_in_pixels);
    return extent;
  }

  Orientation orientation(const DecodeOptions& options) const {
    return options.like_pillow ? Orientation() : Orientation::in_exif(exif_);
  }

  /// The strongest of libjpeg's fast reductions that leaves two samples, each way, for each pixel wanted.
  /// With fewer, its own coarse filter would show in the result.
  int reduction_for(const Plan& plan, Color color) const {
    if (plan.interpolation == Interpolation::nearest) return 1;  // It must blend no pixels.
    // It makes up for subsampled colour only as far as both axes are subsampled alike: 4:2:0, but not 4:2:2.
    const int across = info_.max_h_samp_factor;
    const int down = info_.max_v_samp_factor;
    const bool luma_only = color == Color::gray && !has_inks();
    const int coarseness = luma_only ? 1 : std::max(across, down) / std::gcd(across, down);
    const double spare =
        std::min(plan.region.width / plan.place.width, plan.region.height / plan.place.height);
    int reduction = 8;
    while (reduction > 1 && spare < 2 * coarseness * reduction) reduction /= 2;
    return reduction;
  }

  /// Hands over the rows of a part, and returns how many of them came from the fast path.
  int read_pixels(const jpeg::Part& part, const TakeBand& take) {
    const int done = jpeg::decode_baseline(info_, unread(), part, take);
    if (done < part.window.height) read_with_libjpeg(part, done, take);
    return done;
  }

  /// Decodes the whole part, so that its verdict is the same, but hands over only the rows after `done`.
  void read_with_libjpeg(const jpeg::Part& part, int done, const TakeBand& take) {
    const Color color = part.color;
    const Rectangle<int>& window = part.window;
    pad_input();
    // Asked for grey, libjpeg skips the inverse transform and the upsampling of both colour planes.
    info_.out_color_space = color == Color::gray ? JCS_GRAYSCALE : JCS_RGB;
    if (has_inks()) info_.out_color_space = JCS_CMYK;
    info_.scale_denom = part.reduction;
    info_.progress = &progress_;
    attempt(ends_in_pixels, [&] { jpeg_start_decompress(&info_); });

    const int margin = can_crop(part.reduction) ? column_margin : static_cast<int>(info_.output_width);
    JDIMENSION left = std::max(window.x - margin, 0);
    JDIMENSION width = std::min<JDIMENSION>(window.x + window.width + margin, info_.output_width) - left;
    attempt(ends_in_pixels, [&] {
      jpeg_crop_scanline(&info_, &left, &width);  // Widens the part to the left, to the start of a block.
      jpeg_skip_scanlines(&info_, window.y);
    });

    const std::size_t channels = color == Color::gray ? 1 : 3;
    std::vector<std::uint8_t> rows(std::min(band_height, window.height) * row_size() + Band::slack);
    for (int top = 0; top < window.height; top += band_height) {
      const int height = std::min(band_height, window.height - top);
      read_rows(rows.data(), height);
      if (has_inks()) {
        const cv::Mat4b inks(height, static_cast<int>(width), reinterpret_cast<cv::Vec4b*>(rows.data()));
        std::ranges::copy(converted(from_inks(inks), color).pixels, rows.begin());
      }
      const Band band{&rows[(window.x - left) * channels], width * channels, top, height};
      const int known = std::max(done - top, 0);
      if (known < height) take({band.row(known), band.stride, top + known, height - known});
    }
    expect_rows_below(rows.data());
  }

 private:
  /// CMYK or YCCK.
  bool has_inks() const { return info_.num_components == 4; }

  bool can_crop(int reduction) const {
    // libjpeg-turbo 2.1 leaves part of a cropped row's colour unset, if it both reduces and samples by four.
    if (reduction > 1 && std::max(info_.max_h_samp_factor, info_.max_v_samp_factor) >= 4) return false;
    // What a progressive file's scans leave out is guessed from the blocks around, but not across a cut.
    return info_.coef_bits == nullptr || has_every_bit();
  }

  /// libjpeg-turbo uses its fast Huffman decoder only while 512 bytes are left for each block of a coded
  /// unit, which a picture of a word never has. It reads nothing after the end marker. That decoder does not
  /// warn of an invalid code, but what follows from one is caught: on word images with random damage, the two
  /// refuse the same share, to half a point.
  void pad_input() {
    constexpr std::size_t padding = std::size_t{512} * D_MAX_BLOCKS_IN_MCU;
    const std::string_view rest = unread();
    if (rest.size() > 8 * padding || !rest.ends_with(end_marker)) return;
    padded_.reserve(rest.size() + padding);
    padded_.append(rest).append(padding, '\0');
    info_.src->next_input_byte = reinterpret_cast<const JOCTET*>(padded_.data());
    info_.src->bytes_in_buffer = padded_.size();
  }

  std::string_view unread() const {
    return {reinterpret_cast<const char*>(info_.src->next_input_byte), info_.src->bytes_in_buffer};
  }

  std::size_t row_size() const { return std::size_t{info_.output_width} * info_.output_components; }

  void read_rows(std::uint8_t* target, int count) {
    std::array<JSAMPROW, band_height> rows{};
    for (int y = 0; y < count; ++y) rows[y] = target + y * row_size();
    attempt(ends_in_pixels, [&] {
      for (int y = 0; y < count;) y += static_cast<int>(jpeg_read_scanlines(&info_, &rows[y], count - y));
    });
  }

  /// Coded pixels never hold the end marker, so a file that has it is whole. Without it, only decoding tells.
  void expect_rows_below(std::uint8_t* scratch) {
    if (jpeg_input_complete(&info_) == TRUE || info_.output_scanline == info_.output_height) return;
    const bool at_marker = info_.unread_marker == JPEG_EOI && !ran_out_;
    if (at_marker || unread().rfind(end_marker) != std::string_view::npos) return;
    while (info_.output_scanline < info_.output_height) read_rows(scratch, 1);
  }

  /// Whether the scans so far, with the one in progress, give every bit of every component.
  bool is_in_last_scan() const {
    if (info_.input_scan_number == 0) return false;
    if (info_.progressive_mode == TRUE) return has_every_bit();
    const auto was_scanned = [](const jpeg_component_info& component) {
      return component.quant_table != nullptr;
    };
    return std::ranges::all_of(std::span(info_.comp_info, info_.num_components), was_scanned);
  }

  bool has_every_bit() const {
    const auto is_complete = [](const auto& missing_bits) {
      return std::ranges::count(missing_bits, 0) == DCTSIZE2;
    };
    return info_.coef_bits != nullptr &&
           std::ranges::all_of(std::span(info_.coef_bits, info_.num_components), is_complete);
  }

  /// libjpeg leaves a failed call by longjmp, so `calls` must hold nothing with a destructor.
  template <class Calls>
  void attempt(const char* if_truncated, const Calls& calls) {
    if (setjmp(landing_) == 0) return calls();
    if (errors_.msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    if (ran_out_) throw Error(if_truncated);
    if (info_.input_scan_number > most_scans)
      throw Error(fmt::format("the JPEG has more than {} scans", most_scans));
    refuse_by_name();
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&info_), message.data());
    throw Error(std::string("the JPEG cannot be decoded: ") + message.data());
  }

  /// Throws if libjpeg's error is about a kind of JPEG that it lacks, rather than about damage.
  void refuse_by_name() const {
    const int code = errors_.msg_code;
    if (code == JERR_BAD_PRECISION) throw unsupported(fmt::format("{}-bit JPEG files", info_.data_precision));
    if (code == JERR_EMPTY_IMAGE && info_.image_height == 0 && info_.image_width > 0)
      throw unsupported("JPEG files that give their height in a DNL marker");
    if (code == JERR_SOF_UNSUPPORTED) throw unsupported(lossless_files);
  }

  /// Notes where the EXIF block lies. `jpeg_save_markers` would copy it, thumbnail and all.
  static boolean on_app1(j_decompress_ptr info) {
    Decompressor& self = *static_cast<Decompressor*>(info->client_data);
    const std::string_view rest = self.unread();
    const long size = std::max(number_at(rest, 0, 2, std::endian::big), 2U);  // It counts itself.
    info->src->skip_input_data(info, size);  // Escapes if the file ends first.
    const std::string_view block = rest.substr(2, size - 2);
    if (self.exif_.empty() && block.starts_with("Exif")) self.exif_ = block;
    return TRUE;
  }

  [[noreturn]] static void escape(j_common_ptr info) {
    std::longjmp(static_cast<Decompressor*>(info->client_data)->landing_, 1);
  }

  /// A file of several scans is read up to its end marker. After the last pixel, it is told that it is there.
  static void on_progress(j_common_ptr info) {
    Decompressor& self = *static_cast<Decompressor*>(info->client_data);
    if (self.info_.input_scan_number > most_scans) escape(info);
    if (self.info_.input_iMCU_row == self.info_.total_iMCU_rows && self.is_in_last_scan())
      self.info_.unread_marker = JPEG_EOI;
  }

  static void on_message(j_common_ptr info, int level) {
    Decompressor& self = *static_cast<Decompressor*>(info->client_data);
    if (level >= 0) return;
    self.ran_out_ = self.ran_out_ || info->err->msg_code == JWRN_JPEG_EOF;
    if (!self.is_harmless_warning()) escape(info);
  }

  /// After most warnings, libjpeg would go on and make pixels up. These few concern only the markers around
  /// the pixels, and real cameras and editors cause them.
  bool is_harmless_warning() const {
    const int code = errors_.msg_code;
    // Huffman's decoder reads ahead, and warns again if it lacks a bit. The arithmetic one would use zeros.
    if (code == JWRN_JPEG_EOF) return info_.arith_code == FALSE && is_in_last_scan();
    if (code == JWRN_EXTRANEOUS_DATA)
      return info_.input_scan_number == 0 || errors_.msg_parm.i[1] == JPEG_EOI;
    return code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
  }

  jpeg_decompress_struct info_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf landing_{};
  std::string padded_;
  std::string_view exif_;
  bool ran_out_ = false;
};

JpegPixels collected(Decompressor& decompressor, const jpeg::Part& part, JpegPath path = JpegPath::fast) {
  JpegPixels result{{part.window.width, part.window.height, part.color}};
  const std::size_t row_size = static_cast<std::size_t>(part.window.width) * result.image.channels();
  std::vector<std::uint8_t>& pixels = result.image.pixels;
  pixels.reserve(part.window.height * row_size + Band::slack);
  const TakeBand take = [&](const Band& band) {
    for (int y = 0; y < band.height; ++y) pixels.insert(pixels.end(), band.row(y), band.row(y) + row_size);
  };
  if (path == JpegPath::fast) {
    result.fast_rows = decompressor.read_pixels(part, take);
  } else {
    decompressor.read_with_libjpeg(part, 0, take);
  }
  return result;
}

}  // namespace

Image decode_jpeg(std::string_view bytes, const DecodeOptions& options) {
  Decompressor decompressor;
  const Extent stored = decompressor.read_header(bytes);
  const Orientation orientation = decompressor.orientation(options);
  return orientation.upright(
      collected(decompressor, {options.color, 1, {0, 0, stored.width, stored.height}}).image);
}

void decode_jpeg(std::string_view bytes, const DecodeOptions& options,
                 const std::function<Plan(Extent)>& plan_for, BandSink& sink) {
  Decompressor decompressor;
  const Extent stored = decompressor.read_header(bytes);
  const Orientation orientation = decompressor.orientation(options);
  Plan plan = plan_for(orientation.upright(stored));
  const int reduction = decompressor.reduction_for(plan, options.color);
  const Region full = orientation.as_stored(plan.region, stored);
  const Region scaled{full.x / reduction, full.y / reduction, full.width / reduction,
                      full.height / reduction};
  const Rectangle<int> window = covering(scaled);
  const Extent extent{window.width, window.height};
  plan.region =
      orientation.upright({scaled.x - window.x, scaled.y - window.y, scaled.width, scaled.height}, extent);
  sink.begin(orientation.upright(extent), options.color, plan);
  const jpeg::Part part{options.color, reduction, window};
  if (!orientation.turns()) {
    decompressor.read_pixels(part, [&](const Band& band) { sink.take(band); });
    return;
  }

  Image image = orientation.upright(collected(decompressor, part).image);
  const std::size_t stride = image.bytes() / image.height;
  image.pixels.resize(image.bytes() + Band::slack);
  sink.take({image.pixels.data(), stride, 0, image.height});
}

JpegPixels decode_jpeg_part(std::string_view bytes, const std::function<jpeg::Part(Extent)>& part_for,
                            JpegPath path) {
  Decompressor decompressor;
  const Extent stored = decompressor.read_header(bytes);
  return collected(decompressor, part_for(stored), path);
}

}  // namespace millstream::detail
