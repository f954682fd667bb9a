#include "millstream/datasets/mnist.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <filesystem>
#include <memory>

#include "millstream/pipeline.hpp"
#include "millstream/pipeline/detail/byte_stream.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/row_blocks.hpp"
#include "millstream/readers/resize.hpp"
#include "mnist/idx.hpp"

namespace millstream {
namespace {

/// Makes room in huge pages where the system gives them, since each shuffled image would miss the TLB.
void reserve_huge(std::string& bytes, std::size_t room) {
  constexpr std::size_t huge_page = 2U << 20U;
  std::string larger;
  larger.reserve(room);
  void* first = larger.data();
  if (std::align(huge_page, huge_page, first, room) != nullptr)
    madvise(first, room - room % huge_page, MADV_HUGEPAGE);
  bytes = std::move(larger.append(bytes));
}

std::string unpacked_file(const std::string& path) {
  constexpr std::size_t block = 1U << 20U;
  detail::ByteStream stream(path);
  std::string bytes;
  for (std::size_t count = block; count == block;) {
    if (bytes.size() >= 1024 * block) throw Error({path}, {}, "the contents are over the limit of 1 GiB");
    if (bytes.size() + block > bytes.capacity()) reserve_huge(bytes, 2 * (bytes.size() + block));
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
  std::int64_t height() const { return array_.shape[1]; }
  std::int64_t width() const { return array_.shape[2]; }
  const std::uint8_t* values() const { return reinterpret_cast<const std::uint8_t*>(array_.values.data()); }

  Image image(std::int64_t index) const {
    Image image = Image::blank(width(), height(), Color::gray);
    array_.values.copy(reinterpret_cast<char*>(image.pixels.data()), image.bytes(), index * image.bytes());
    return image;
  }

 private:
  std::string bytes_;
  detail::IdxArray array_;
};

using detail::digit_side;
constexpr int digit_pixels = digit_side * digit_side;

/// A digit that is still in its file, which the chain keeps. It has the columns of a Digit.
struct StoredDigit {
  std::span<const std::uint8_t> pixels;
  std::int64_t height;
  std::int64_t width;
  std::int32_t label;
};

void columns(const StoredDigit& digit, Columns& out) {
  out.dense("image", digit.pixels, {digit.height, digit.width, 1});
  out.dense("label", digit.label);
}

/// A digit of 28 x 28, with the columns of `mnist_batches`.
struct ScaledDigit {
  const std::uint8_t* pixels;
  std::int32_t label;
};

void columns(const ScaledDigit& digit, Columns& out) {
  out.dense<float>("pixel", {digit_pixels}, [pixels = digit.pixels](std::span<float> scaled) {
    // For every byte this rounds exactly as pixel / 255 * 2 - 1 does, without the slow division.
    for (int i = 0; i < digit_pixels; ++i) scaled[i] = static_cast<float>(3 * pixels[i]) * (2.0F / 765) - 1;
  });
  out.dense("label", digit.label);
}

/// A pair of IDX files.
struct DigitFiles {
  std::size_t image_bytes() const { return pictures->height() * pictures->width(); }

  std::int32_t label(std::uint64_t index) const {
    const std::int32_t label = labels->values()[index];
    if (label > 9) throw Error(fmt::format("its label in {} is {}, outside 0 to 9", labels_path, label));
    return label;
  }

  /// Starts to fetch the pixels, which a shuffle takes from anywhere in the file.
  StoredDigit stored(std::uint64_t index) const {
    const std::span pixels(pictures->values() + index * image_bytes(), image_bytes());
    for (std::size_t i = 0; i < std::min<std::size_t>(pixels.size(), digit_pixels); i += 64)
      __builtin_prefetch(&pixels[i], 0, 2);
    return {pixels, pictures->height(), pictures->width(), label(index)};
  }

  /// The digits as row blocks, each collated as `view(stored digit)`.
  template <class View>
  detail::RowSource rows(std::size_t row_bytes, View view) const {
    return detail::table_rows(pictures->count(), row_bytes, {.name = "mnist", .file = path},
                              [*this, view](detail::BatchRows& rows) {
                                return rows.collate_table(
                                    "mnist", [&](std::uint64_t index) { return view(stored(index)); });
                              });
  }

  std::shared_ptr<const IdxFile> pictures;
  std::shared_ptr<const IdxFile> labels;
  std::string path;
  std::string labels_path;
};

/// Lets `mnist_batches` scale the pixels straight from the file.
struct DigitOffer : detail::RowOffer {
  explicit DigitOffer(const DigitFiles& files)
      : RowOffer(files.rows(files.image_bytes(), [](const StoredDigit& digit) { return digit; })),
        files(files) {}

  DigitFiles files;
};

/// Any digit, once it is grey and 28 x 28.
struct FittedDigit {
  static std::size_t bytes() { return digit_pixels; }

  Image image;
  std::int32_t label;
};

void columns(const FittedDigit& digit, Columns& out) {
  columns(ScaledDigit{digit.image.pixels.data(), digit.label}, out);
}

FittedDigit fitted(Digit digit) {
  return {resized(converted(std::move(digit.input), Color::gray), {.width = digit_side,
                                                                   .height = digit_side,
                                                                   .interpolation = Interpolation::area,
                                                                   .antialias = false}),
          digit.label};
}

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
    if (detail::kind_of(path.replace_filename(candidate)) != FileKind::absent) return path;
  }
  throw Error({images}, {}, fmt::format("its labels, {}, are not beside it", name));
}

}  // namespace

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

  const DigitFiles files{pictures, labels, images, path};
  const auto digit = [files](std::int64_t index) {
    const std::int32_t label = files.label(index);
    return Digit{files.pictures->image(index), label};
  };
  auto digits = indexed(pictures->count(), digit,
                        {.name = "mnist",
                         .version = detail::version_of(),
                         .file = images,
                         .fingerprint = [hash = labels->hash(pictures->hash())] { return hash; }});
  // An image of no pixels, or of too many, is each sample's error.
  if (files.image_bytes() == 0 || files.image_bytes() > Image::most_pixels) return digits;
  return Reader<Digit>(detail::with_offer(node_of(digits), std::make_shared<DigitOffer>(files)));
}

Reader<Batch> mnist_batches(const Reader<Digit>& digits, const MnistBatchOptions& options) {
  const Reader<Batch> plain = digits | shuffle(options.shuffle) |
                              map({.name = "fit_digit", .version = detail::version_of()}, fitted) |
                              batch(options.batch_size);
  const auto* offer = detail::offered<DigitOffer>(node_of(digits));
  if (offer == nullptr || offer->files.pictures->height() != digit_side ||
      offer->files.pictures->width() != digit_side)
    return plain | prefetch(options.device);

  const auto scaled = [](const StoredDigit& digit) { return ScaledDigit{digit.pixels.data(), digit.label}; };
  const detail::RowOffer rows(offer->files.rows(digit_pixels * sizeof(float), scaled), options.shuffle);
  const detail::Chain batches = detail::row_batches(node_of(plain), rows, options.batch_size, false);
  // Release 0.1 hashed a source that shuffled and grouped the indices.
  const detail::Identity in_0_1 =
      detail::Identity({"shuffle", detail::version_of(options.shuffle, options.batch_size), true}, nullptr)
          .then({"mnist", detail::version_of()});
  return Reader<Batch>(detail::with_alias_in_0_1(batches, in_0_1)) | prefetch(options.device);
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
