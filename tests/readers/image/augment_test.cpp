#include <cmath>
#include <set>

#include "millstream/readers.hpp"
#include "support/images.hpp"
#include "support/support.hpp"

// The tests in python/tests compare pixels and draws with torchvision's.
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

ms::ImageFields with_mask_and_boxes() { return {.masks = {"mask"}, .boxes = {"boxes"}}; }

/// A white rectangle on black, with its mask and its box.
ms::Record annotated_rectangle() {
  ms::Image image = ms::Image::blank(60, 40, ms::Color::gray);
  for (int y = 14; y < 24; ++y) std::fill_n(&image.pixels[y * 60 + 20], 16, 255);
  return {{"image", image},
          {"mask",
           ms::Tensor::from(std::vector<std::int64_t>(image.pixels.begin(), image.pixels.end()), {40, 60})},
          {"boxes", ms::Tensor::from<std::int32_t>({20, 14, 36, 24}, {1, 4})}};
}

template <class E>
std::vector<E> values_in(const ms::Tensor& tensor) {
  return {tensor.values<E>().begin(), tensor.values<E>().end()};
}

/// Left, top, right and bottom of the pixels that are not black.
std::vector<float> bright_bounds(const ms::Image& image) {
  std::array<int, 4> bounds{image.width, image.height, 0, 0};
  for (int at = 0; at < image.width * image.height; ++at) {
    if (image.pixels[at] == 0) continue;
    const int x = at % image.width;
    const int y = at / image.width;
    bounds = {std::min(bounds[0], x), std::min(bounds[1], y), std::max(bounds[2], x + 1),
              std::max(bounds[3], y + 1)};
  }
  return {bounds.begin(), bounds.end()};
}

ms::Reader<ms::Record> only(const ms::Record& record) { return ms::items<ms::Record>({record}); }

TEST(Geometry, MovesAnImageItsMaskAndItsBoxesAlike) {
  constexpr auto nearest = ms::Interpolation::nearest;
  const ms::ImageFields fields = with_mask_and_boxes();
  for (const ms::ImageTransform& transform : {
           ms::resize({.width = 90, .height = 90, .interpolation = nearest, .fit = ms::Fit::center}, fields),
           ms::center_crop({.width = 12, .height = 50}, fields),
           ms::random_resized_crop({.width = 50, .height = 50, .interpolation = nearest, .min_area = 0.5},
                                   fields),
           ms::random_crop({.width = 44, .height = 50, .pad_if_needed = true}, fields),
           ms::pad_image({1, 2, 3, 4, ms::PaddingMode::edge}, fields),
           ms::random_flip(0.5, fields),
           ms::random_vertical_flip(0.5, fields),
           ms::random_rotation({.degrees = {-180, 180}, .expand = true}, fields),
           ms::random_affine({.degrees = {-30, 30}, .translate_x = 0.1, .shear_y = {-9, 9}}, fields),
       }) {
    for (const ms::Record& moved : collect(only(annotated_rectangle()) | ms::repeat(8) | transform)) {
      const auto& image = moved.get<ms::Image>("image");
      const auto& mask = moved.get<ms::Tensor>("mask");
      EXPECT_THAT(mask.shape(), ElementsAre(image.height, image.width));
      EXPECT_TRUE(std::ranges::equal(mask.values<std::int64_t>(), image.pixels));
      EXPECT_THAT(values_in<float>(moved.get<ms::Tensor>("boxes")),
                  testing::Pointwise(testing::FloatNear(1.5), bright_bounds(image)));
    }
  }
}

TEST(Geometry, GivesAnImageTheSamePixelsWithOrWithoutItsMask) {
  const auto records = only(annotated_rectangle()) | ms::repeat(6);
  const ms::RandomCropOptions crop{.width = 16, .height = 16};
  const auto alone = collect(records | ms::random_resized_crop(crop) | ms::random_flip());
  const auto together = collect(records | ms::random_resized_crop(crop, with_mask_and_boxes()) |
                                ms::random_flip(0.5, with_mask_and_boxes()));
  for (std::size_t n = 0; n < alone.size(); ++n)
    EXPECT_EQ(alone[n].get<ms::Image>("image"), together.at(n).get<ms::Image>("image"));
}

TEST(Geometry, TakesMasksOfEveryShapeAndFillsThem) {
  const ms::Record record{{"image", noise_image(2, 1)},
                          {"picture", ms::Image{2, 1, ms::Color::gray, {1, 2}}},
                          {"planes", ms::Tensor::from<std::int16_t>({1, 2, 3, 4}, {2, 1, 2})},
                          {"channels", ms::Tensor::from<float>({1, 2, 3, 4}, {1, 2, 2})},
                          {"none", ms::Tensor::from<bool>({}, {0, 1, 2})},
                          {"boxes", ms::Ragged{}}};
  const ms::ImageFields fields{
      .masks = {"picture", "planes", "channels"}, .boxes = {"boxes"}, .mask_fill = 9};
  const ms::Record padded = collect(only(record) | ms::pad_image({.left = 1}, fields)).at(0);
  EXPECT_THAT(padded.get<ms::Image>("picture").pixels, ElementsAre(9, 1, 2));
  EXPECT_THAT(values_in<std::int16_t>(padded.get<ms::Tensor>("planes")), ElementsAre(9, 1, 2, 9, 3, 4));
  EXPECT_THAT(values_in<float>(padded.get<ms::Tensor>("channels")), ElementsAre(9, 9, 1, 2, 3, 4));
  EXPECT_THAT(padded.get<ms::Ragged>("boxes").values.shape(), ElementsAre(0, 4));
  const auto without_objects = only(record) | ms::pad_image({.left = 1}, {.masks = {"none"}});
  EXPECT_THAT(collect(without_objects).at(0).get<ms::Tensor>("none").shape(), ElementsAre(0, 1, 3));
}

std::vector<float> boxes_in(const ms::Reader<ms::Record>& records) {
  return values_in<float>(collect(records).at(0).get<ms::Tensor>("boxes"));
}

TEST(Geometry, GivesNoAreaBackToABoxThatHasLeftTheImage) {
  const ms::ImageFields fields = with_mask_and_boxes();
  const auto cropped = only(annotated_rectangle()) | ms::center_crop({.width = 60, .height = 2}, fields);
  ms::Record beside = annotated_rectangle();
  beside.set("boxes", ms::Tensor::from<float>({0, 10, 8, 30}, {1, 4}));
  const auto outside = only(beside) | ms::center_crop({.width = 40, .height = 40}, fields);
  const auto turn = ms::random_rotation({.degrees = {30, 30}}, fields);
  const auto area = [](const std::vector<float>& box) { return (box[2] - box[0]) * (box[3] - box[1]); };
  EXPECT_THAT(boxes_in(outside), ElementsAre(0, 10, 0, 30));
  EXPECT_EQ(area(boxes_in(outside | turn)), 0);
  EXPECT_GT(area(boxes_in(cropped | turn)), 0);
}

TEST(Geometry, CutsBoxesToTheImageWhetherOrNotItMoves) {
  ms::Record record = annotated_rectangle();
  record.set("boxes", ms::Tensor::from<float>({-5, 30, 65, 45}, {1, 4}));
  for (const double probability : {0, 1}) {
    EXPECT_THAT(boxes_in(only(record) | ms::random_flip(probability, with_mask_and_boxes())),
                ElementsAre(0, 30, 60, 40));
  }
}

TEST(Geometry, ReflectsANarrowImageAcrossAWidePadding) {
  ms::Random random({0});
  const auto padded = [&random](ms::PaddingMode mode) {
    const ms::Image image =
        ms::pad_image({.left = 600'000, .mode = mode})({3, 1, ms::Color::gray, {1, 2, 3}}, random);
    return std::vector(image.pixels.begin(), image.pixels.begin() + 7);
  };
  EXPECT_THAT(padded(ms::PaddingMode::reflect), ElementsAre(1, 2, 3, 2, 1, 2, 3));
  EXPECT_THAT(padded(ms::PaddingMode::symmetric), ElementsAre(1, 2, 3, 3, 2, 1, 1));
}

TEST(Geometry, NamesTheFieldThatCannotFollow) {
  const auto error_with = [](const char* field, const ms::FieldValue& value, int fill = 0) {
    ms::Record record = annotated_rectangle();
    record.set(field, value);
    return error_of(only(record) |
                    ms::random_flip(0, {.masks = {"mask"}, .boxes = {"boxes"}, .mask_fill = fill}));
  };
  EXPECT_EQ(error_with("mask", noise_image(6, 4)),
            "items:1: random_flip: field 'mask' is 6x4, but its image is 60x40");
  EXPECT_THAT(error_with("mask", ms::Tensor::from<float>({1}, {1, 1})), HasSubstr("'mask' is [1, 1], but"));
  EXPECT_THAT(error_with("mask", noise_image(60, 40), -1), HasSubstr("is uint8, which cannot hold -1"));
  EXPECT_THAT(error_with("mask", 3), HasSubstr("holds int, not a mask"));
  EXPECT_THAT(error_with("boxes", ms::Tensor::from<float>({1, 2}, {1, 2})),
              HasSubstr("boxes are [count, 4]"));
  EXPECT_THAT(error_with("boxes", ms::Tensor::from<float>({9, 9, 2, 2}, {1, 4})),
              HasSubstr("has the box 9, 9, 2, 2"));
  EXPECT_THAT(error_of(only(annotated_rectangle()) | ms::random_crop({.width = 61, .height = 1})),
              HasSubstr("60x40 with its padding, too small for a crop of 61x1"));
}

template <class T>
ms::Reader<ms::Batch> augmented_batches(const ms::Reader<T>& samples) {
  return samples | ms::random_crop({.width = 20, .height = 16, .padding = {2, 2, 2, 2}}) |
         ms::random_apply(0.7, ms::color_jitter({{0.5, 1.5}, {0.5, 1.5}, {0.5, 1.5}, {-0.1, 0.1}})) |
         ms::gaussian_blur({.width = 5, .height = 3}) | ms::random_grayscale() |
         ms::trivial_augment({.interpolation = ms::Interpolation::linear}) | ms::rand_augment() |
         ms::timm_rand_augment() | ms::normalize({.mean = {0.5}, .dtype = ms::DType::float16}) |
         ms::random_erasing({.erasure = ms::Erasure::noise}) | ms::batch(8) |
         ms::mixup_or_cutmix({.classes = 3});
}

auto labelled_noise(int count) {
  return ms::indexed(count, [](std::int64_t n) {
    return ms::Example(noise_image(24, 20 + static_cast<int>(n % 5)), static_cast<std::int32_t>(n % 3));
  });
}

TEST(Augmenting, GivesTheSameBatchesOnAnyThreadsFromRecordsAndAfterAResume) {
  const auto digests = [](const ms::Reader<ms::Batch>& batches, const ms::OpenOptions& options) {
    std::vector<std::uint64_t> found;
    for (const ms::Batch& batch : batches.open(options)) found.push_back(digest(batch));
    return found;
  };
  const auto batches = augmented_batches(labelled_noise(60));
  const auto expected = digests(batches, {.threads = 1});
  EXPECT_EQ(std::set(expected.begin(), expected.end()).size(), 8);
  EXPECT_EQ(digests(batches, {.threads = 4}), expected);
  EXPECT_EQ(digests(augmented_batches(labelled_noise(60) | ms::to_record()), {}), expected);
  EXPECT_NE(digests(batches, {.seed = 1}), expected);

  auto run = batches.open();
  EXPECT_THAT((*run.begin())["label"].shape(), ElementsAre(8, 3));
  EXPECT_EQ(digests(batches, {.from = run.position()}), std::vector(expected.begin() + 1, expected.end()));
}

TEST(Augmenting, TakesTheSmallestImages) {
  ms::Random random({0});
  const ms::ImageTransform transform = ms::timm_rand_augment({.operations = 60, .probability = 1});
  for (const ms::Image& image : {noise_image(1, 1), noise_image(1, 3, ms::Color::gray), noise_image(3, 1)})
    EXPECT_EQ(ms::gaussian_blur({9, 9})(transform(image, random), random).bytes(), image.bytes());
}

TEST(Augmenting, CanBeCachedUnlessItDraws) {
  const auto images = ms::items<ms::Image>({noise_image(4, 4)});
  const auto inverted = ms::adjust(ms::Adjustment::invert);
  EXPECT_EQ(collect(images | inverted | inverted | ms::cache()), collect(images));
  EXPECT_THROW((void)(images | ms::random_apply(0.5, inverted) | ms::cache()), std::invalid_argument);
}

TEST(Augmenting, RefusesBadSettings) {
  const auto too_strong = [] { ms::rand_augment({.magnitude = 31}); };
  EXPECT_THAT(too_strong, testing::ThrowsMessage<std::invalid_argument>(
                              "rand_augment: the magnitude must lie between 0 and 30, but is 31"));
  EXPECT_THROW(ms::random_rotation({.degrees = {10, -10}}), std::invalid_argument);
  EXPECT_THROW(ms::random_affine({.degrees = {0, NAN}}), std::invalid_argument);
  EXPECT_THROW(ms::random_affine({.scale = {0, 1}}), std::invalid_argument);
  EXPECT_THROW(ms::trivial_augment({.interpolation = ms::Interpolation::area}), std::invalid_argument);
  EXPECT_THROW(ms::gaussian_blur({.width = 4, .height = 3}), std::invalid_argument);
  EXPECT_THROW(ms::adjust(ms::Adjustment::posterize, 9), std::invalid_argument);
  EXPECT_THROW(ms::random_erasing({.value = {1, 2}}), std::invalid_argument);
  EXPECT_THROW(ms::normalize({.dtype = ms::DType::int8}), std::invalid_argument);
  EXPECT_THROW(ms::resize({.shorter_side = 8, .max_side = 7}), std::invalid_argument);
  EXPECT_THROW(ms::random_flip(0.5, {.masks = {"mask", "mask"}}), std::invalid_argument);
  EXPECT_THROW((void)(labelled_noise(1) | ms::random_flip(0.5, with_mask_and_boxes())),
               std::invalid_argument);
}

TEST(Mixup, NamesWhatItCannotMix) {
  const auto images = labelled_noise(3) | ms::center_crop({.width = 4, .height = 4});
  EXPECT_THAT(error_of(images | ms::batch(3) | ms::mixup({.classes = 3})),
              HasSubstr("mixup: column 'image' is uint8 [3, 4, 4, 3], not images of float32"));
  EXPECT_THAT(error_of(images | ms::normalize() | ms::batch(3) | ms::cutmix({.classes = 2})),
              HasSubstr(":3: cutmix: the label is 2, but the classes are 0 to 1"));
}

}  // namespace
