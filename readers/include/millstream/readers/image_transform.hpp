#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "millstream/readers/detail/map_part.hpp"
#include "millstream/readers/example.hpp"
#include "millstream/readers/image.hpp"

namespace millstream {

/// Names the fields of a `Record` that a geometric transform moves together. Give it to every stage of the
/// chain that changes the geometry. Naming a field for samples that are not records throws
/// `std::invalid_argument`.
///
///     streets | random_flip(0.5, {.masks = {"road"}, .boxes = {"cars"}})
struct ImageFields {
  /// The field that holds the image, which is `image` by default.
  std::string image = detail::image_field;
  /// The fields that hold masks. A mask is an `Image`, or a `Tensor` of any type that is [height, width],
  /// [count, height, width] or [height, width, channels]. It has its image's size, and its values are never
  /// blended.
  std::vector<std::string> masks;
  /// The fields that hold boxes, each as a `Tensor` or a `Ragged` of [count, 4]: left, top, right and bottom,
  /// in pixels. The results are float32 and clipped to the image. A box that leaves the image keeps its row,
  /// with no area.
  std::vector<std::string> boxes;
  /// The value that masks get where the image is padded.
  int mask_fill = 0;
};

/// A range from which a transform draws a number uniformly. `low` must not exceed `high`.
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

/// A stage that turns each image into another, as `random_rotation`, `color_jitter` and most other
/// augmentations return it. A sample is an `Image`, an `Example` whose input is one, or a `Record` with the
/// image in a field. A transform works on 8-bit pixels, so it comes before `normalize`.
///
/// You can also call a transform on one image, from any number of threads, or wrap it in `random_apply`. The
/// functions that make transforms throw `std::invalid_argument` if an option is out of range.
///
///     const ImageTransform turn = random_rotation({.degrees = {-10, 10}});
///     auto turned = photos | turn;
///     Image one = turn(photo, random);
class ImageTransform {
 public:
  /// The function inside a transform, which draws the parameters for one image and applies them.
  using Work = std::function<void(detail::Scene&, Random&)>;

  /// Makes one of the library's transforms; `random` tells whether `work` draws any numbers. For an
  /// augmentation of your own, use `map`.
  ImageTransform(StageOptions stage, bool random, ImageFields fields, Work work);

  /// Transforms one image, with parameters that are drawn from `random`.
  Image operator()(Image image, Random& random) const;
  /// Adds the transform to a chain of records, as `records | transform` does. The image's field holds an
  /// `Image`, or a uint8 `Tensor` of [height, width] or [height, width, 1 or 3].
  Reader<Record> operator()(const Reader<Record>& records) const;

  /// Adds the transform to a chain of images, or of examples of images, as `reader | transform` does.
  template <class T>
  Reader<T> operator()(const Reader<T>& reader) const {
    static_assert(detail::holds<T, Image>,
                  "ImageTransform: an augmentation needs decoded images, so put it after decode_image and "
                  "before normalize or batch");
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

/// A stage that applies `transform` to each image with the given probability, and leaves the other images as
/// they are, as torchvision's RandomApply does.
///
///     photos | random_apply(0.5, gaussian_blur({.width = 23, .height = 23}))
ImageTransform random_apply(double probability, ImageTransform transform);

}  // namespace millstream
