#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "millstream/readers/detail/planned.hpp"
#include "millstream/readers/example.hpp"
#include "millstream/readers/image_transform.hpp"
#include "millstream/readers/interpolation.hpp"

namespace millstream {

/// How an image comes to a size of another aspect.
enum class Fit : std::uint8_t {
  stretch,
  center,  ///< The aspect is kept, and both sides are padded.
  start,   ///< The same, but the image lies at the top left, as suits a line of text.
};

struct ResizeOptions {
  int width = 0;
  int height = 0;
  Interpolation interpolation = Interpolation::linear;
  /// Instead of a width and a height: the aspect is kept, so the results differ in size.
  int shorter_side = 0;
  Fit fit = Fit::stretch;
  std::uint8_t fill = 0;  ///< Of the padding, in every channel.
  /// Widens the filter when it shrinks, as Pillow does, so that every pixel counts.
  bool antialias = true;
  /// With `shorter_side`: an image whose longer side would exceed this is made smaller. 0 means no limit.
  int max_side = 0;

  /// Throws std::invalid_argument unless these give an image one size that it can have.
  void check() const;
};

Image resized(Image image, const ResizeOptions& options);

namespace detail {
Plan plan(const ResizeOptions& options, Extent stored);
std::string settings_of(const ResizeOptions& options);

template <class T>
Reader<T> add_resize(const Reader<T>& images, const std::string& field, const ResizeOptions& options) {
  return add_planned(
      images, field, {.name = "resize", .version = settings_of(options)},
      [options](Extent stored) { return plan(options, stored); },
      settings_with_other_antialias(options, settings_of));
}
extern template Reader<Example<Image, std::string>> add_resize(const Reader<Example<Image, std::string>>&,
                                                               const std::string&, const ResizeOptions&);

}  // namespace detail

/// Scales each Image, alone, as the input of an Example or as a field of a Record.
///
///     images | resize({.width = 173, .height = 46, .fit = Fit::start, .fill = 255})
inline auto resize(ResizeOptions options, std::string field = detail::image_field) {
  options.check();
  return [options, field = std::move(field)]<class T>(const Reader<T>& reader) {
    static_assert(detail::holds<T, Image>,
                  "resize: the samples must be Image, Example<Image, Label> or Record");
    return detail::add_resize(reader, field, options);
  };
}

/// Scales a record's image, and its masks and boxes with it.
ImageTransform resize(const ResizeOptions& options, ImageFields fields);

}  // namespace millstream
