#include "millstream/readers/mixup.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "image/elements.hpp"
#include "image/settings.hpp"
#include "image/simd.hpp"
#include "millstream/pipeline/map.hpp"
#include "millstream/readers/detail/plan.hpp"

namespace millstream::detail {
namespace {

/// A draw from Beta(alpha, alpha). That is a function of Student's t with 2 alpha degrees of freedom, which
/// Bailey's polar method draws without rejection.
double symmetric_beta(double alpha, Random& random) {
  const double radius = std::sqrt(std::pow(1 - random.uniform(), -1 / alpha) - 1);
  return (1 + std::sin(std::atan(radius * std::cos(random.uniform(0, 2 * std::numbers::pi))))) / 2;
}

/// A column of images, as planes of pixels: one for each channel, or one for all.
struct ImagePlanes {
  explicit ImagePlanes(const Column& images) {
    const Shape& shape = images.shape();
    const DType dtype = images.dtype();
    if (shape.size() != 4 ||
        (dtype != DType::float32 && dtype != DType::float16 && dtype != DType::bfloat16)) {
      throw Error(fmt::format("column '{}' is {} {}, not images of float32, float16 or bfloat16", images.name,
                              to_string(dtype), to_string(shape)),
                  "normalize the images before the batch");
    }
    const bool channels_first = shape[1] <= shape[3];
    count = channels_first ? shape[1] : 1;
    height = shape[channels_first ? 2 : 1];
    width = shape[channels_first ? 3 : 2];
    pixel_bytes = static_cast<std::int64_t>(size_of(dtype)) * (channels_first ? 1 : shape[3]);
  }

  std::int64_t count = 0;
  std::int64_t height = 0;
  std::int64_t width = 0;
  std::int64_t pixel_bytes = 0;
};

/// A rectangle with about that share of the area, around a random pixel, cut to the image.
Rectangle<std::int64_t> random_cut(double share, const ImagePlanes& planes, Random& random) {
  const auto along = [&](std::int64_t side) {
    const auto middle = static_cast<std::int64_t>(random.below(side));
    const auto half = static_cast<std::int64_t>(std::sqrt(share) / 2 * static_cast<double>(side));
    return std::pair(std::max<std::int64_t>(middle - half, 0), std::min(middle + half, side));
  };
  const auto [left, right] = along(planes.width);
  const auto [top, bottom] = along(planes.height);
  return {left, top, right - left, bottom - top};
}

/// Each row's partner is the one before it, and that of the first is the last.
std::size_t partner_of(std::size_t row, std::size_t rows) { return (row + rows - 1) % rows; }

template <Element E>
void blend_with_partners(std::span<const E> values, std::size_t rows, double kept, E* result) {
  const std::size_t size = values.size() / rows;
  const auto own_share = static_cast<float>(kept);
  const auto other_share = static_cast<float>(1 - kept);
  for (std::size_t row = 0; row < rows; ++row, result += size) {
    const E* own = values.data() + row * size;
    const E* other = values.data() + partner_of(row, rows) * size;
    std::size_t i = 0;
    for (; i + simd::lanes <= size; i += simd::lanes) {
      simd::store(result + i, simd::rounded_to<E>(simd::load_floats(other + i) * other_share +
                                                  simd::load_floats(own + i) * own_share));
    }
    for (; i < size; ++i)
      result[i] = E(static_cast<float>(other[i]) * other_share + static_cast<float>(own[i]) * own_share);
  }
}

void blend_images(const Column& images, std::size_t rows, double kept, void* result) {
  const auto blend = [&]<class E>(E* typed) { blend_with_partners(images.values<E>(), rows, kept, typed); };
  if (images.dtype() == DType::float16) return blend(static_cast<Float16*>(result));
  if (images.dtype() == DType::bfloat16) return blend(static_cast<BFloat16*>(result));
  blend(static_cast<float*>(result));
}

void paste_from_partners(const Column& images, std::size_t rows, const ImagePlanes& planes,
                         const Rectangle<std::int64_t>& cut, std::byte* result) {
  const auto* source = static_cast<const std::byte*>(images.data());
  std::copy_n(source, images.bytes(), result);
  const std::size_t size = images.bytes() / rows;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::int64_t plane = 0; plane < planes.count; ++plane) {
      for (std::int64_t y = cut.y; y < cut.y + cut.height; ++y) {
        const std::int64_t at = ((plane * planes.height + y) * planes.width + cut.x) * planes.pixel_bytes;
        std::copy_n(source + partner_of(row, rows) * size + at, cut.width * planes.pixel_bytes,
                    result + row * size + at);
      }
    }
  }
}

/// Each row's probability of each class.
std::vector<float> class_shares(const Batch& batch, const Column& labels, std::int64_t classes) {
  const auto rows = static_cast<std::int64_t>(batch.size());
  const bool dense = labels.layout == Layout::dense;
  if (dense && labels.shape() == Shape{rows, classes}) return numbers_in<float>(labels);
  if (!dense || labels.shape() != Shape{rows}) {
    throw Error(fmt::format("column '{}' must hold one class in each row, or a share for each of {} classes",
                            labels.name, classes));
  }
  std::vector<float> shares(rows * classes);
  for (std::int64_t row = 0; const double label : numbers_in<double>(labels)) {
    if (label != std::floor(label) || label < 0 || label >= static_cast<double>(classes)) {
      throw Error(batch.origins()[row], {},
                  fmt::format("the label is {}, but the classes are 0 to {}", label, classes - 1));
    }
    shares[row++ * classes + static_cast<std::int64_t>(label)] = 1;
  }
  return shares;
}

Batch mixed_batch(const Batch& batch, const MixupOptions& options, bool cuts, Random& random,
                  const Context& context) {
  const std::size_t rows = batch.size();
  if (rows == 0) return batch;
  const Column& images = batch[options.image];
  const Column& labels = batch[options.label];
  const ImagePlanes planes(images);
  const std::vector<float> shares = class_shares(batch, labels, options.classes);

  const auto pixels = context.buffers->acquire(images.bytes(), context.memory->lane_share());
  double kept = symmetric_beta(cuts ? options.cutmix_alpha : options.mixup_alpha, random);
  if (cuts) {
    const auto cut = random_cut(1 - kept, planes, random);
    kept =
        1 - static_cast<double>(cut.width * cut.height) / static_cast<double>(planes.width * planes.height);
    paste_from_partners(images, rows, planes, cut, pixels.get());
  } else {
    blend_images(images, rows, kept, pixels.get());
  }
  std::vector<float> mixed(shares.size());
  blend_with_partners(std::span(shares), rows, kept, mixed.data());

  std::vector<Column> columns(batch.columns().begin(), batch.columns().end());
  columns[&images - batch.columns().data()] = {{pixels, images.dtype(), images.shape()}, images.name};
  columns[&labels - batch.columns().data()] = {
      Tensor::from(std::move(mixed), {static_cast<std::int64_t>(rows), options.classes}), labels.name};
  return batch.with_columns(std::move(columns));
}

}  // namespace

void check_mixup(const std::string& name, const MixupOptions& options, double cutmix_probability) {
  check_setting(name, "the number of classes", options.classes, 1, unbounded);
  for (const double alpha : {options.mixup_alpha, options.cutmix_alpha})
    check_setting(name, "alpha", alpha, 0.001, 1000);
  check_setting(name, "the probability", cutmix_probability, 0, 1);
}

Reader<Batch> add_mixup(const Reader<Batch>& batches, const std::string& name, const MixupOptions& options,
                        double cutmix_probability) {
  const std::string version = version_of(options.classes, options.mixup_alpha, options.cutmix_alpha,
                                         options.image, options.label, cutmix_probability);
  return add_map(batches, {.name = name, .version = version, .random = true},
                 [options, cutmix_probability](Batch& batch, const Tag& tag, const Context& context) {
                   Random random = context.random(tag);
                   const bool cuts = random.uniform() < cutmix_probability;
                   return mixed_batch(batch, options, cuts, random, context);
                 });
}

}  // namespace millstream::detail
