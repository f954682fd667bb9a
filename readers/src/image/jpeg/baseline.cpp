#include "image/jpeg/baseline.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "image/jpeg/idct.hpp"
#include "image/jpeg/unit_reader.hpp"
#include "image/jpeg/ycbcr.hpp"

namespace millstream::detail::jpeg {
namespace {

int divided_up(int number, int divisor) { return (number + divisor - 1) / divisor; }

bool is_ordinary(const jpeg_decompress_struct& header) {
  if (header.progressive_mode == TRUE || header.arith_code == TRUE || header.data_precision != 8 ||
      (header.jpeg_color_space != JCS_YCbCr && header.jpeg_color_space != JCS_GRAYSCALE) ||
      header.comps_in_scan != header.num_components) {
    return false;
  }
  for (int i = 0; i < header.num_components; ++i) {
    const jpeg_component_info& component = header.comp_info[i];
    const bool is_luma_of_colour = i == 0 && header.num_components > 1;
    if (header.cur_comp_info[i] != &component || component.quant_tbl_no >= NUM_QUANT_TBLS ||
        std::max(component.h_samp_factor, component.v_samp_factor) > (is_luma_of_colour ? 2 : 1)) {
      return false;
    }
    const JQUANT_TBL* steps = header.quant_tbl_ptrs[component.quant_tbl_no];
    if (steps == nullptr || std::ranges::max(steps->quantval) > 255) return false;
  }
  return true;
}

/// How a part lies along one axis of the picture.
struct Axis {
  Axis(int stored, int blocks, int reduction)
      : blocks(blocks),
        unit(blocks * 8 / reduction),
        pixels(divided_up(stored, reduction)),
        units(divided_up(pixels, unit)) {}

  /// Takes in the units with the samples that those pixels are made from. With subsampling, libjpeg reads up
  /// to two rows ahead, and damage there must not go unseen.
  void cover(int start, int size, bool subsampled) {
    reach = subsampled ? 2 : 0;
    first = std::max(start - reach, 0) / unit;
    end = std::min(divided_up(start + size + reach, unit), units);
  }

  /// The luma blocks and the pixels of a unit.
  int blocks;
  int unit;
  /// Of the whole picture.
  int pixels;
  int units;
  int reach = 0;
  /// The units that are needed.
  int first = 0;
  int end = 0;
};

/// The samples of one component in the needed columns, for the latest rows of units.
struct Plane {
  std::uint8_t* row(int y) const { return samples + (y & (rows - 1)) * stride; }

  Block steps{};
  /// The component's place in a unit, its blocks there, and the samples along a side of each.
  int first_block = 0;
  int across = 1;
  int down = 1;
  int side = 0;
  /// A power of two.
  int rows = 1;
  std::size_t stride = 0;
  std::uint8_t* samples = nullptr;
};

class BaselineDecoder {
 public:
  BaselineDecoder(const jpeg_decompress_struct& header, const Part& part)
      : header_(header),
        part_(part),
        x_(static_cast<int>(header.image_width), header.max_h_samp_factor, part.reduction),
        y_(static_cast<int>(header.image_height), header.max_v_samp_factor, part.reduction),
        planes_used_(part.color == Color::gray || is_gray() ? 1 : 3) {
    // When it reduces, libjpeg makes up for 4:2:0 by reducing chroma less.
    chroma_side_ = std::min({x_.unit, y_.unit, 8});
    if (planes_used_ > 1) subsampling_ = {x_.unit > chroma_side_, y_.unit > chroma_side_};
    x_.cover(part.window.x, part.window.width, subsampling_.across);
    y_.cover(part.window.y, part.window.height, subsampling_.down);
  }

  int decode(std::string_view scan, const TakeBand& take) {
    const std::size_t columns = x_.units;
    if (repeats_chroma() || !reader_.open(header_, scan, luma_blocks(), columns * y_.units, columns * y_.end))
      return 0;
    lay_out();
    const Rectangle<int>& window = part_.window;
    int done = 0;
    for (int row = 0; row < y_.end && read_row(row); ++row) {
      const int ready = row + 1 == y_.end ? window.height : (row + 1) * y_.unit - y_.reach - window.y;
      if (ready <= done) continue;
      take(band(done, ready - done));
      done = ready;
    }
    return done;
  }

 private:
  /// Before and after each row, for what the vectors read past its ends.
  static constexpr std::size_t margin = Band::slack;

  bool is_gray() const { return header_.num_components == 1; }
  int luma_blocks() const { return x_.blocks * y_.blocks; }

  /// libjpeg does not interpolate at its smallest scale, nor between just two columns of chroma.
  bool repeats_chroma() const {
    return (subsampling_.across || subsampling_.down) && (part_.reduction == 8 || x_.pixels <= 4);
  }

  void lay_out() {
    planes_[0] = {.across = x_.blocks, .down = y_.blocks, .side = 8 / part_.reduction};
    for (int i = 1; i < planes_used_; ++i)
      planes_[i] = {.first_block = luma_blocks() + i - 1, .side = chroma_side_};
    const std::size_t width = static_cast<std::size_t>(x_.end - x_.first) * x_.unit;
    std::size_t size = margin;
    for (int i = 0; i < planes_used_; ++i) {
      Plane& plane = planes_[i];
      const JQUANT_TBL& steps = *header_.quant_tbl_ptrs[header_.comp_info[i].quant_tbl_no];
      for (int k = 0; k < DCTSIZE2; ++k)
        plane.steps.values[place_of(k / 8, k % 8)] = static_cast<std::int16_t>(steps.quantval[k]);
      plane.rows = plane.down * plane.side * (subsampling_.down ? 2 : 1);
      plane.stride = static_cast<std::size_t>(x_.end - x_.first) * plane.across * plane.side + margin;
      size += plane.rows * plane.stride;
    }
    samples_.resize(size);
    std::uint8_t* next = &samples_[margin];
    for (Plane& plane : std::span(planes_).first(planes_used_)) {
      plane.samples = next;
      next += plane.rows * plane.stride;
    }
    if (part_.color == Color::gray) return;
    rgb_stride_ = 3 * (width + 32);
    rgb_.resize((y_.unit + y_.reach) * rgb_stride_ + margin);
    if (!is_gray()) return;
    no_colour_.assign(width + margin, 128);
    planes_[1].samples = planes_[2].samples = no_colour_.data();
  }

  /// Reads a row of units, and makes samples of those that are needed.
  bool read_row(int row) {
    const std::size_t blocks_in_unit = reader_.blocks_in_unit();
    for (int column = 0; column < x_.units;) {
      const std::span<const Block> blocks = reader_.read(x_.units - column);
      if (blocks.empty()) return false;
      const int next = column + static_cast<int>(blocks.size() / blocks_in_unit);
      const int first = std::max(column, x_.first);
      const int count = std::min(next, x_.end) - first;
      if (row >= y_.first && count > 0 &&
          !transform(&blocks[(first - column) * blocks_in_unit], count, first, row))
        return false;
      column = next;
    }
    if (subsampling_.across && row >= y_.first) extend_chroma(row);
    return true;
  }

  bool transform(const Block* units, std::size_t count, int column, int row) const {
    for (const Plane& plane : std::span(planes_).first(planes_used_)) {
      const std::size_t unit_width = static_cast<std::size_t>(plane.across) * plane.side;
      const Block* block = units + plane.first_block;
      for (int y = 0; y < plane.down; ++y) {
        std::uint8_t* samples =
            plane.row((row * plane.down + y) * plane.side) + (column - x_.first) * unit_width;
        for (int x = 0; x < plane.across; ++x, ++block, samples += plane.side) {
          const BlockRow blocks{block, count, reader_.blocks_in_unit(), samples, unit_width, plane.stride};
          if (!inverse_transform(blocks, plane.steps, plane.side)) return false;
        }
      }
    }
    return true;
  }

  /// Past the edges of the picture, interpolation takes the outermost sample again.
  void extend_chroma(int row) const {
    const int width = std::min(divided_up(x_.pixels, 2), x_.end * chroma_side_) - x_.first * chroma_side_;
    for (const Plane& plane : std::span(planes_).last(2)) {
      for (int y = 0; y < plane.side; ++y) {
        std::uint8_t* samples = plane.row(row * plane.side + y);
        samples[-1] = samples[0];
        samples[width] = samples[width - 1];
      }
    }
  }

  ChromaRows chroma_rows(const Plane& plane, int x, int y) const {
    const int column = subsampling_.across ? x / 2 : x;
    if (!subsampling_.down) return {plane.row(y) + column};
    const int far = std::clamp(y / 2 + (y % 2 == 1 ? 1 : -1), 0, (y_.pixels - 1) / 2);
    return {plane.row(y / 2) + column, plane.row(far) + column};
  }

  Band band(int top, int height) {
    const int x = part_.window.x - x_.first * x_.unit;
    const int first = part_.window.y + top;
    const auto& [luma, blue, red] = planes_;
    if (part_.color == Color::gray) return {luma.row(first) + x, luma.stride, top, height};
    const int even = x / 2 * 2;
    for (int y = first; y < first + height; ++y) {
      convert_to_rgb({luma.row(y) + even, chroma_rows(blue, even, y), chroma_rows(red, even, y), y % 2 == 1},
                     subsampling_, x - even + part_.window.width, &rgb_[(y - first) * rgb_stride_]);
    }
    return {&rgb_[x == even ? 0 : 3], rgb_stride_, top, height};
  }

  std::array<Plane, 3> planes_;
  const jpeg_decompress_struct& header_;
  const Part& part_;
  Axis x_;
  Axis y_;
  int planes_used_;
  int chroma_side_ = 0;
  Subsampling subsampling_;
  UnitReader reader_;
  std::vector<std::uint8_t> samples_;
  /// The chroma of a grey file.
  std::vector<std::uint8_t> no_colour_;
  std::vector<std::uint8_t> rgb_;
  std::size_t rgb_stride_ = 0;
};

}  // namespace

int decode_baseline(const jpeg_decompress_struct& header, std::string_view scan, const Part& part,
                    const TakeBand& take) {
  if (!__builtin_cpu_supports("x86-64-v3") || !is_ordinary(header)) return 0;
  return BaselineDecoder(header, part).decode(scan, take);
}

}  // namespace millstream::detail::jpeg
