#include "millstream/datasets/mnist.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "idx.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/readers/detail/byte_stream.hpp"
#include "millstream/readers/resize.hpp"

namespace millstream {
namespace {

std::string unpacked_file(const std::string& path) {
  constexpr std::size_t block = 1U << 20U;
  detail::ByteStream stream(path);
  std::string bytes;
  for (std::size_t count = block; count == block;) {
    if (bytes.size() >= 1024 * block) throw Error({path}, {}, "the contents are over the limit of 1 GiB");
    bytes.resize(bytes.size() + block);
    count = stream.read(std::span(bytes).last(block));
    bytes.resize(bytes.size() - block + count);
  }
  return bytes;
}

/// An IDX file in memory, with the given number of axes.
class IdxFile {
 public:
  IdxFile(const std::string& path, std::size_t axes, const char* kind) : bytes_(unpacked_file(path)) {
    try {
      array_ = detail::parse_idx(bytes_);
    } catch (const Error& error) {
      throw Error({path}, {}, error.cause(), error.hint());
    }
    if (array_.shape.size() != axes)
      throw Error({path}, {},
                  fmt::format("not a file of {}: its shape is {}", kind, to_string(array_.shape)));
  }
  IdxFile(const IdxFile&) = delete;
  IdxFile& operator=(const IdxFile&) = delete;

  std::int64_t count() const { return array_.shape[0]; }
  std::uint64_t hash(std::uint64_t seed = 0) const { return detail::key_of(bytes_, seed).low; }
  std::int32_t label(std::int64_t index) const { return static_cast<std::uint8_t>(array_.values[index]); }

  Image image(std::int64_t index) const {
    Image image = Image::blank(array_.shape[2], array_.shape[1], Color::gray);
    array_.values.copy(reinterpret_cast<char*>(image.pixels.data()), image.bytes(), index * image.bytes());
    return image;
  }

 private:
  std::string bytes_;
  detail::IdxArray array_;
};

struct ScaledDigit {
  std::size_t bytes() const { return detail::bytes_of(pixels); }

  std::vector<float> pixels;
  std::int32_t label;
};

void columns(const ScaledDigit& digit, Columns& out) {
  out.dense("pixel", digit.pixels);
  out.dense("label", digit.label);
}

ScaledDigit scaled(Digit digit) {
  constexpr int side = MnistBatchOptions::side;
  const Image image =
      resized(converted(std::move(digit.input), Color::gray), {side, side, Interpolation::area});
  std::vector<float> pixels(image.pixels.size());
  std::ranges::transform(image.pixels, pixels.begin(),
                         [](std::uint8_t pixel) { return static_cast<float>(pixel) / 255 * 2 - 1; });
  return {std::move(pixels), digit.label};
}

}  // namespace

std::string mnist_labels_path(const std::string& images) {
  std::filesystem::path path = images;
  std::string name = path.filename();
  for (const auto& [from, to] :
       {std::pair<std::string_view, const char*>{"images", "labels"}, {"idx3", "idx1"}}) {
    if (const std::size_t at = name.rfind(from); at != std::string::npos) name.replace(at, from.size(), to);
  }
  if (name == path.filename())
    throw Error({images}, {},
                "the labels cannot be found, because the file's name has neither 'images' nor 'idx3'");
  const std::string other = name.ends_with(".gz") ? name.substr(0, name.size() - 3) : name + ".gz";
  for (const std::string& candidate : {name, other}) {
    if (std::filesystem::exists(path.replace_filename(candidate))) return path;
  }
  throw Error({images}, {}, fmt::format("its labels, {}, are not beside it", name));
}

Reader<Image> idx_images(const std::string& path) {
  const auto file = std::make_shared<const IdxFile>(path, 3, "images");
  return indexed(file->count(), [file](std::int64_t index) { return file->image(index); },
                 {.name = "idx_images",
                  .version = detail::version_of(),
                  .file = path,
                  .fingerprint = [hash = file->hash()] { return hash; }});
}

Reader<Digit> mnist(const std::string& images) {
  const auto pictures = std::make_shared<const IdxFile>(images, 3, "images");
  const std::string path = mnist_labels_path(images);
  const auto labels = std::make_shared<const IdxFile>(path, 1, "labels");
  if (labels->count() != pictures->count())
    throw Error({path}, {},
                fmt::format("there are {} labels for {} images", labels->count(), pictures->count()));

  const auto digit = [pictures, labels, path](std::int64_t index) {
    const std::int32_t label = labels->label(index);
    if (label > 9) throw Error(fmt::format("its label in {} is {}, outside 0 to 9", path, label));
    return Digit{pictures->image(index), label};
  };
  return indexed(pictures->count(), digit,
                 {.name = "mnist",
                  .version = detail::version_of(),
                  .file = images,
                  .fingerprint = [hash = labels->hash(pictures->hash())] { return hash; }});
}

Reader<Batch> mnist_batches(const Reader<Digit>& digits, const MnistBatchOptions& options) {
  return digits | shuffle(options.shuffle) |
         map({.name = "scale_pixels", .version = detail::version_of()}, scaled) | batch(options.batch_size) |
         prefetch(options.device);
}

Image like_mnist(Image image) {
  image = converted(std::move(image), Color::gray);
  std::int64_t lightness = 0;
  const auto count = [&](std::int64_t x, std::int64_t y) {
    lightness += image.pixels[y * image.width + x] - 128;
  };
  for (int x = 0; x < image.width; ++x) {
    count(x, 0);
    count(x, image.height - 1);
  }
  for (int y = 0; y < image.height; ++y) {
    count(0, y);
    count(image.width - 1, y);
  }
  if (lightness > 0) {
    for (std::uint8_t& pixel : image.pixels) pixel = 255 - pixel;
  }
  return image;
}

}  // namespace millstream
