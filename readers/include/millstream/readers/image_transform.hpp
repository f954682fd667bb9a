#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "millstream/readers/detail/map_part.hpp"
#include "millstream/readers/example.hpp"
#include "millstream/readers/image.hpp"

namespace millstream {

/// The fields of a Record that a geometric transform moves together.
///
///     streets | random_flip(0.5, {.masks = {"road"}, .boxes = {"cars"}})
struct ImageFields {
  std::string image = detail::image_field;
  /// Each holds an Image, or a Tensor of any type that is [height, width], [count, height, width] or
  /// [height, width, channels]. A mask has its image's size, and its values are never blended.
  std::vector<std::string> masks;
  /// Each holds a Tensor or a Ragged of [count, 4]: left, top, right and bottom, in pixels. The results are
  /// float32 and cut to the image. A box that leaves the image keeps its row, with no area.
  std::vector<std::string> boxes;
  /// What masks hold where the image is padded.
  int mask_fill = 0;
};

/// The numbers from `low` to `high`, of which a transform draws one uniformly.
struct Interval {
  double low = 0;
  double high = 0;
};

namespace detail {

class Scene;

inline Image& image_in(Image& image) { return image; }
template <class Label>
Image& image_in(Example<Image, Label>& example) {
  return example.input;
}

}  // namespace detail

/// A stage that turns each Image into another: alone, as the input of an Example, or as a field of a Record.
/// It can also be called on one image.
///
///     const ImageTransform turn = random_rotation({.degrees = {-10, 10}});
///     auto turned = photos | turn;
///     Image one = turn(photo, random);
class ImageTransform {
 public:
  /// Draws the parameters for one image, and applies them.
  using Work = std::function<void(detail::Scene&, Random&)>;

  /// `random` tells whether `work` draws any numbers.
  ImageTransform(StageOptions stage, bool random, ImageFields fields, Work work);

  Image operator()(Image image, Random& random) const;
  Reader<Record> operator()(const Reader<Record>& records) const;

  template <class T>
  Reader<T> operator()(const Reader<T>& reader) const {
    static_assert(detail::holds<T, Image>,
                  "ImageTransform: the samples must be Image, Example<Image, Label> or Record");
    return detail::add_map(reader, head_without_fields(),
                           [transform = *this](T& sample, const Tag& tag, const detail::Context& context) {
                             Random random = context.random(tag);
                             Image& image = detail::image_in(sample);
                             image = transform(std::move(image), random);
                             return std::move(sample);
                           });
  }

 private:
  friend ImageTransform random_apply(double probability, ImageTransform transform);

  /// Throws std::invalid_argument if the transform was given fields.
  detail::NodeHead head_without_fields() const;

  StageOptions stage_;
  bool random_;
  ImageFields fields_;
  Work work_;
};

/// Applies `transform` to each image with the given probability, and leaves the others as they are.
///
///     photos | random_apply(0.5, gaussian_blur({.width = 23, .height = 23}))
ImageTransform random_apply(double probability, ImageTransform transform);

}  // namespace millstream
