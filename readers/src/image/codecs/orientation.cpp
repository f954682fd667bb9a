#include "image/codecs/orientation.hpp"

#include <opencv2/core.hpp>
#include <utility>

#include "image/codecs/numbers.hpp"
#include "image/mat.hpp"

namespace millstream::detail {

Orientation::Orientation(unsigned number)
    : transposes_(number >= 5 && number <= 8),
      mirrors_x_(number == 2 || number == 3 || number == 6 || number == 7),
      mirrors_y_(number == 3 || number == 4 || number == 7 || number == 8) {}

Orientation Orientation::in_exif(std::string_view exif) {
  // JPEG needs this prefix, and some programs write it in the other formats too.
  if (exif.starts_with("Exif") && exif.size() >= 6) exif.remove_prefix(6);
  if (!exif.starts_with("II") && !exif.starts_with("MM")) return Orientation();
  const std::endian order = exif[0] == 'I' ? std::endian::little : std::endian::big;

  // The first directory is a count, and then entries of a tag, a type, a count and a value.
  constexpr std::uint32_t orientation_tag = 274;
  constexpr std::uint32_t long_type = 4;
  const std::size_t directory = number_at(exif, 4, 4, order);
  const std::size_t end = directory + 2 + 12 * std::size_t{number_at(exif, directory, 2, order)};
  for (std::size_t entry = directory + 2; entry < end; entry += 12) {
    if (number_at(exif, entry, 2, order) != orientation_tag) continue;
    const bool is_long = number_at(exif, entry + 2, 2, order) == long_type;
    return Orientation(number_at(exif, entry + 8, is_long ? 4 : 2, order));
  }
  return Orientation();
}

Orientation Orientation::in_png(std::string_view file) {
  for (std::size_t chunk = 8; chunk + 8 <= file.size();) {
    const std::size_t size = number_at(file, chunk, 4, std::endian::big);
    if (file.substr(chunk + 4, 4) == "eXIf") return in_exif(file.substr(chunk + 8, size));
    chunk += 12 + size;
  }
  return Orientation();
}

Orientation Orientation::in_webp(std::string_view file) {
  for (std::size_t chunk = 12; chunk + 8 <= file.size();) {
    const std::size_t size = number_at(file, chunk + 4, 4, std::endian::little);
    if (file.substr(chunk, 4) == "EXIF") return in_exif(file.substr(chunk + 8, size));
    chunk += 8 + size + size % 2;
  }
  return Orientation();
}

Image Orientation::upright(Image stored) const {
  if (transposes_) {
    Image turned = Image::blank(stored.height, stored.width, stored.color);
    cv::transpose(as_mat(stored), as_mat(turned));
    stored = std::move(turned);
  }
  if (mirrors_x_ || mirrors_y_) {
    const int one_axis = mirrors_x_ ? 1 : 0;
    cv::flip(as_mat(stored), as_mat(stored), mirrors_x_ && mirrors_y_ ? -1 : one_axis);
  }
  return stored;
}

Extent Orientation::upright(Extent stored) const {
  return transposes_ ? Extent{stored.height, stored.width} : stored;
}

Region Orientation::upright(const Region& region, Extent stored) const {
  return mirrored(transposed(region), upright(stored));
}

Region Orientation::as_stored(const Region& region, Extent stored) const {
  return transposed(mirrored(region, upright(stored)));
}

Region Orientation::transposed(const Region& region) const {
  return transposes_ ? Region{region.y, region.x, region.height, region.width} : region;
}

Region Orientation::mirrored(Region region, Extent within) const {
  if (mirrors_x_) region.x = within.width - region.x - region.width;
  if (mirrors_y_) region.y = within.height - region.y - region.height;
  return region;
}

}  // namespace millstream::detail
