#include "millstream/datasets/mnist.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <memory>

#include "millstream/datasets/detail/path_beside.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/pipeline/detail/byte_stream.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/row_table.hpp"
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

/// Writes the pixels of a digit of 28 x 28 as `mnist_batches` has them.
void scale_digit(const std::uint8_t* pixels, void* place) {
  auto* scaled = static_cast<float*>(place);
  // For every byte this rounds exactly as pixel / 255 * 2 - 1 does, without the slow division.
  for (int i = 0; i < digit_pixels; ++i) scaled[i] = static_cast<float>(3 * pixels[i]) * (2.0F / 765) - 1;
}

bool is_no_digit(std::int32_t label) { return label > 9; }

/// The files of `mnist`.
struct DigitFiles {
  std::int32_t label(std::uint64_t index) const {
    const std::int32_t label = labels->values()[index];
    if (is_no_digit(label))
      throw Error(fmt::format("its label in {} is {}, outside 0 to 9", labels_path, label));
    return label;
  }

  std::shared_ptr<const IdxFile> pictures;
  std::shared_ptr<const IdxFile> labels;
  std::string labels_path;
};

/// `samples`, with the offer of the table that has the column "image" of `pictures` and then those of `rest`.
template <class T>
Reader<T> offering_images(const Reader<T>& samples, const IdxFile& pictures, detail::RowTable rest) {
  const std::size_t bytes = pictures.height() * pictures.width();
  // An image of no pixels, or of too many, is each sample's error.
  if (bytes == 0 || bytes > Image::most_pixels) return samples;
  rest.count = pictures.count();
  rest.columns.insert(
      rest.columns.begin(),
      {"image", DType::uint8, {pictures.height(), pictures.width(), 1}, pictures.values(), bytes});
  return Reader<T>(
      detail::with_offer(node_of(samples), std::make_shared<detail::RowOffer>(table_rows(std::move(rest)))));
}

/// Any digit, once it is grey and 28 x 28.
struct FittedDigit {
  static std::size_t bytes() { return digit_pixels; }

  Image image;
  std::int32_t label;
};

void columns(const FittedDigit& digit, Columns& out) {
  out.dense<float>("pixel", {digit_pixels}, [&digit](std::span<float> scaled) {
    scale_digit(digit.image.pixels.data(), scaled.data());
  });
  out.dense("label", digit.label);
}

FittedDigit fitted(Digit digit) {
  return {resized(converted(std::move(digit.input), Color::gray), {.width = digit_side,
                                                                   .height = digit_side,
                                                                   .interpolation = Interpolation::area,
                                                                   .antialias = false}),
          digit.label};
}

std::string mnist_labels_path(const std::string& images) {
  const std::string_view plain = detail::without_query(images);
  const std::string_view own_name = plain.substr(plain.rfind('/') + 1);
  std::string name(own_name);
  for (const auto& [from, to] :
       {std::pair<std::string_view, const char*>{"images", "labels"}, {"idx3", "idx1"}}) {
    if (const std::size_t at = name.rfind(from); at != std::string::npos) name.replace(at, from.size(), to);
  }
  if (name == own_name)
    throw Error({images}, {},
                "the labels cannot be found, because the file's name has neither 'images' nor 'idx3'");
  const std::string other = name.ends_with(".gz") ? name.substr(0, name.size() - 3) : name + ".gz";
  for (const std::string& candidate : {name, other}) {
    std::string path = detail::path_beside(images, candidate);
    if (detail::kind_of(path) != FileKind::absent) return path;
  }
  throw Error({images}, {}, fmt::format("its labels, {}, are not beside it", name));
}

}  // namespace

Reader<Image> idx_images(const std::string& path) {
  const auto file = std::make_shared<const IdxFile>(path, 3, "images");
  const auto images = indexed(file->count(), [file](std::int64_t index) { return file->image(index); },
                              {.name = "idx_images",
                               .version = detail::version_of(),
                               .file = path,
                               .fingerprint = [hash = file->hash()] { return hash; }});
  return offering_images(images, *file, {.name = "idx_images", .file = path, .owner = file});
}

Reader<Digit> mnist(const std::string& images) {
  const auto pictures = std::make_shared<const IdxFile>(images, 3, "images");
  const std::string path = mnist_labels_path(images);
  const auto labels = std::make_shared<const IdxFile>(path, 1, "labels");
  if (labels->count() != pictures->count())
    throw Error({path}, {},
                fmt::format("there are {} labels for {} images", labels->count(), pictures->count()));

  const auto files = std::make_shared<const DigitFiles>(DigitFiles{pictures, labels, path});
  const auto digit = [files](std::int64_t index) {
    const std::int32_t label = files->label(index);
    return Digit{files->pictures->image(index), label};
  };
  const auto digits = indexed(pictures->count(), digit,
                              {.name = "mnist",
                               .version = detail::version_of(),
                               .file = images,
                               .fingerprint = [hash = labels->hash(pictures->hash())] { return hash; }});
  const auto widen = [](const std::uint8_t* label, void* place) {
    *static_cast<std::int32_t*>(place) = *label;
  };
  detail::RowTable table{.name = "mnist",
                         .file = images,
                         .columns = {{"label", DType::int32, {}, labels->values(), 1, widen}},
                         .owner = files};
  if (std::ranges::any_of(std::span(labels->values(), labels->count()), is_no_digit))
    table.check = [files](std::uint64_t index) { files->label(index); };
  return offering_images(digits, *pictures, std::move(table));
}

Reader<Batch> mnist_batches(const Reader<Digit>& digits, const MnistBatchOptions& options) {
  const Reader<Batch> plain = digits | shuffle(options.shuffle) |
                              map({.name = "fit_digit", .version = detail::version_of()}, fitted) |
                              batch(options.batch_size);
  const auto* offer = detail::offered<detail::RowOffer>(node_of(digits));
  if (offer == nullptr || offer->shuffle ||
      offer->source.table->columns.front().shape != Shape{digit_side, digit_side, 1})
    return plain | prefetch(options.device);

  detail::RowTable table = *offer->source.table;
  detail::TableColumn& pixels = table.columns.front();
  pixels = {"pixel", DType::float32, {digit_pixels}, pixels.stored, digit_pixels, scale_digit};
  const detail::RowOffer rows(table_rows(std::move(table)), options.shuffle);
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
