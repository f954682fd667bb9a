#include "millstream/readers/normalize.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>
#include <utility>

#include "image/mat.hpp"
#include "image/simd.hpp"
#include "millstream/pipeline/detail/node.hpp"
#include "millstream/pipeline/detail/row_table.hpp"

namespace millstream {
namespace {

namespace simd = detail::simd;

std::array<float, 3> per_channel(const std::vector<float>& values) {
  return {values.front(), values[values.size() / 2], values.back()};
}

template <Element E>
void fill_patch(std::span<E> values, const Image& image, ImageLayout layout, const ErasedPatch& patch) {
  detail::require(patch.x >= 0 && patch.y >= 0 && patch.width <= image.width - patch.x &&
                      patch.height <= image.height - patch.y,
                  "an erased patch lies outside its image");
  const std::size_t pixel_step = layout == ImageLayout::chw ? 1 : image.channels();
  const std::size_t channel_step = layout == ImageLayout::chw ? values.size() / image.channels() : 1;
  Random noise({patch.noise_key});
  for (int c = 0; c < image.channels(); ++c) {
    const auto plain = static_cast<E>(patch.value[c]);
    for (int y = patch.y; y < patch.y + patch.height; ++y) {
      for (int x = patch.x; x < patch.x + patch.width; ++x) {
        values[c * channel_step + (y * image.width + x) * pixel_step] =
            patch.noise_key == 0 ? plain : static_cast<E>(static_cast<float>(noise.normal()));
      }
    }
  }
}

/// Turns eight levels into the bytes of eight values of E. Each lane has a mean and a deviation of its own.
template <Element E>
struct LevelScale {
  /// The first lane holds channel `first`, and each next lane the channel `step` further on.
  LevelScale(const NormalizedImage& sample, int first, int step) {
    for (int lane = 0; lane < simd::lanes; ++lane) {
      mean[lane] = sample.mean[(first + lane * step) % 3];
      deviation[lane] = sample.deviation[(first + lane * step) % 3];
    }
  }

  auto operator()(simd::Ints values) const {
    // Exactly level / 255, with no slow division. The first product has 24 bits, and needs no rounding.
    const simd::Floats levels = simd::as_floats(values);
    return simd::rounded_to<E>((levels * 0x1.0101p-8F + levels * (0x1p-24F / 255) - mean) / deviation);
  }

  simd::Floats mean{};
  simd::Floats deviation{};
};

/// Stores past the caches, which saves reading what is to be written over.
template <class Vector>
void stream(void* aligned, Vector vector) {
  constexpr std::size_t part = sizeof(__m128i);
  for (std::size_t i = 0; i < sizeof vector / part; ++i) {
    _mm_stream_si128(static_cast<__m128i*>(aligned) + i,
                     simd::load<__m128i>(reinterpret_cast<const std::byte*>(&vector) + i * part));
  }
}

/// Fills `values` from `levels`, which has `Step` bytes for each. `convert(levels, store)` hands `store` the
/// next `Count` values, in vectors.
template <std::size_t Count, std::size_t Step, Element E, class Convert>
void convert_levels(const std::uint8_t* levels, std::span<E> values, bool streams, const Convert convert) {
  const std::uint8_t* const end = levels + values.size() / Count * Count * Step;
  auto* next = reinterpret_cast<std::byte*>(values.data());
  const auto plainly = [&next](auto vector) {
    simd::store(std::exchange(next, next + sizeof vector), vector);
  };
  if (streams && reinterpret_cast<std::uintptr_t>(next) % sizeof(__m128i) == 0) {
    for (; levels < end; levels += Count * Step)
      convert(levels, [&next](auto vector) { stream(std::exchange(next, next + sizeof vector), vector); });
    _mm_sfence();
  }
  for (; levels < end; levels += Count * Step) convert(levels, plainly);

  const std::size_t left = values.size() % Count;
  std::array<std::uint8_t, Count * Step> last_levels{};
  std::array<E, Count> last_values{};
  std::copy_n(end, left * Step, last_levels.begin());
  next = reinterpret_cast<std::byte*>(last_values.data());
  convert(last_levels.data(), plainly);
  std::copy_n(last_values.begin(), left, values.last(left).begin());
}

/// A batch of such images is larger than the caches, so it would only push other data out of them.
bool is_streamed(std::size_t image_bytes) { return image_bytes >= std::size_t{128} * 1024; }

template <Element E>
void write_gray(const std::uint8_t* pixels, std::span<E> values, const LevelScale<E>& scale) {
  convert_levels<8, 1>(
      pixels, values, is_streamed(values.size_bytes()),
      [scale](const std::uint8_t* levels, const auto& store) { store(scale(simd::load_levels(levels))); });
}

template <Element E>
void write_normalized(const NormalizedImage& sample, std::span<E> values) {
  const std::uint8_t* const pixels = sample.image.pixels.data();
  const bool streams = is_streamed(values.size_bytes());
  if (sample.image.color == Color::gray) {
    write_gray(pixels, values, LevelScale<E>(sample, 0, 0));
  } else if (sample.layout == ImageLayout::hwc) {
    const std::array<LevelScale<E>, 3> scales{{{sample, 0, 1}, {sample, 8, 1}, {sample, 16, 1}}};
    convert_levels<24, 1>(pixels, values, streams, [scales](const std::uint8_t* levels, const auto& store) {
      for (std::size_t i = 0; i < 3; ++i) store(scales[i](simd::load_levels(levels + 8 * i)));
    });
  } else {
    const std::size_t area = values.size() / 3;
    for (int c = 0; c < 3; ++c) {
      convert_levels<8, 3>(
          pixels, values.subspan(c * area, area), streams,
          [scale = LevelScale<E>(sample, c, 0), c](const std::uint8_t* rgb, const auto& store) {
            store(scale(simd::load_channel(rgb, c)));
          });
    }
  }
  for (const ErasedPatch& patch : sample.erased) fill_patch(values, sample.image, sample.layout, patch);
}

void write_planar(const Image& image, std::span<std::uint8_t> values) {
  if (image.color == Color::gray) return void(std::ranges::copy(image.pixels, values.begin()));
  const std::size_t area = values.size() / 3;
  for (int c = 0; c < 3; ++c) {
    convert_levels<32, 3>(image.pixels.data(), values.subspan(c * area, area), is_streamed(values.size()),
                          [c](const std::uint8_t* rgb, const auto& store) {
                            const auto fours = simd::Ints(simd::narrowed(
                                simd::load_channel(rgb, c), simd::load_channel(rgb + 24, c),
                                simd::load_channel(rgb + 48, c), simd::load_channel(rgb + 72, c)));
                            store(__builtin_shufflevector(fours, fours, 0, 4, 1, 5, 2, 6, 3, 7));
                          });
  }
}

/// `write` puts the image's values straight into the batch.
template <Element E, class Write>
void add_image_column(std::string_view name, const Image& image, ImageLayout layout, Columns& out,
                      const Write& write) {
  detail::check_image(image);
  if (layout == ImageLayout::chw)
    return out.dense<E>(name, {image.channels(), image.height, image.width}, write);
  out.dense<E>(name, {image.height, image.width, image.channels()}, write);
}

}  // namespace

void NormalizeOptions::check() const {
  for (const auto* values : {&mean, &deviation}) {
    detail::require(values->size() == 1 || values->size() == 3,
                    "normalize: the mean and the deviation each take one number or three");
  }
  detail::require(std::ranges::all_of(mean, [](float x) { return x >= 0 && x <= 1; }),
                  "normalize: a mean must lie between 0 and 1, since values are divided by 255 first");
  detail::require(std::ranges::all_of(deviation, [](float x) { return x > 0 && std::isfinite(x); }),
                  "normalize: a deviation must lie above 0");
  detail::require(dtype == DType::float32 || dtype == DType::float16 || dtype == DType::bfloat16,
                  "normalize: the type must be float32, float16 or bfloat16");
}

std::string detail::settings_of(const NormalizeOptions& options) {
  std::string settings = version_of(options.layout, options.mean.size());
  for (const float mean : options.mean) settings += ' ' + shortest(mean);
  for (const float deviation : options.deviation) settings += ' ' + shortest(deviation);
  if (options.dtype != DType::float32) add_setting(settings, to_string(options.dtype));
  return settings;
}

detail::Chain detail::with_own_cache_folder(const Chain& normalize) {
  const auto copy = std::make_shared<Node>(*normalize);
  add_setting(copy->version, "erasable");
  return copy;
}

detail::Chain detail::offering_normalized_rows(const Chain& normalize, const Chain& input,
                                               const NormalizeOptions& options, const std::string& field) {
  if (options.dtype != DType::float32 || options.mean.size() > 1 || options.deviation.size() > 1)
    return normalize;
  const LevelScale<float> scale(normalized({}, options), 0, 0);
  return offering_table(normalize, input, field, [&](TableColumn& column) {
    Shape& shape = column.shape;
    if (column.convert || column.dtype != DType::uint8 || shape.size() != 3 || shape[2] != 1) return false;
    if (options.layout == ImageLayout::chw) shape = {1, shape[0], shape[1]};
    column.dtype = DType::float32;
    column.convert = [scale, count = column.stored_bytes](const std::uint8_t* pixels, void* place) {
      write_gray(pixels, std::span(static_cast<float*>(place), count), scale);
    };
    return true;
  });
}

NormalizedImage normalized(Image image, const NormalizeOptions& options) {
  options.check();
  if (std::cmp_less(image.channels(), std::max(options.mean.size(), options.deviation.size())))
    throw Error("the image is grey, but the mean or the deviation is for three channels");
  return {std::move(image), per_channel(options.mean), per_channel(options.deviation), options.layout,
          options.dtype};
}

void columns(const NormalizedImage& sample, Columns& out, std::string_view name) {
  const auto write = [&sample](auto values) { write_normalized(sample, values); };
  if (sample.dtype == DType::float16)
    return add_image_column<Float16>(name, sample.image, sample.layout, out, write);
  if (sample.dtype == DType::bfloat16)
    return add_image_column<BFloat16>(name, sample.image, sample.layout, out, write);
  add_image_column<float>(name, sample.image, sample.layout, out, write);
}

void columns(const PlanarImage& sample, Columns& out, std::string_view name) {
  add_image_column<std::uint8_t>(
      name, sample.image, ImageLayout::chw, out,
      [&sample](std::span<std::uint8_t> values) { write_planar(sample.image, values); });
}

}  // namespace millstream
