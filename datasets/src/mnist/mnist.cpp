#include "millstream/datasets/mnist.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <any>
#include <filesystem>
#include <memory>
#include <numeric>

#include "group_tags.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/readers/detail/byte_stream.hpp"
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
  bool has_sides(int side) const { return array_.shape[1] == side && array_.shape[2] == side; }
  const std::uint8_t* values() const { return reinterpret_cast<const std::uint8_t*>(array_.values.data()); }

  Image image(std::int64_t index) const {
    Image image = Image::blank(array_.shape[2], array_.shape[1], Color::gray);
    array_.values.copy(reinterpret_cast<char*>(image.pixels.data()), image.bytes(), index * image.bytes());
    return image;
  }

 private:
  std::string bytes_;
  detail::IdxArray array_;
};

/// A pair of IDX files. `mnist` leaves it in its node, so that `mnist_batches` can go to the pixels directly.
struct DigitFiles {
  std::int32_t label(std::int64_t index) const {
    const std::int32_t label = labels->values()[index];
    if (label > 9) throw Error(fmt::format("its label in {} is {}, outside 0 to 9", labels_path, label));
    return label;
  }

  std::shared_ptr<const IdxFile> pictures;
  std::shared_ptr<const IdxFile> labels;
  std::string labels_path;
};

using detail::digit_side;
constexpr int digit_pixels = digit_side * digit_side;

/// A digit that is still in its file, which the chain keeps.
struct StoredDigit {
  static std::size_t bytes() { return digit_pixels; }

  const std::uint8_t* pixels;
  std::int32_t label;
};

void columns(const StoredDigit& digit, Columns& out) {
  out.dense<float>("pixel", {digit_pixels}, [pixels = digit.pixels](std::span<float> scaled) {
    // For every byte this rounds exactly as pixel / 255 * 2 - 1 does, without the slow division.
    for (int i = 0; i < digit_pixels; ++i) scaled[i] = static_cast<float>(3 * pixels[i]) * (2.0F / 765) - 1;
  });
  out.dense("label", digit.label);
}

/// Any other, once it is grey and 28 x 28.
struct FittedDigit {
  static std::size_t bytes() { return digit_pixels; }

  Image image;
  std::int32_t label;
};

void columns(const FittedDigit& digit, Columns& out) {
  columns(StoredDigit{digit.image.pixels.data(), digit.label}, out);
}

FittedDigit fitted(Digit digit) {
  return {resized(converted(std::move(digit.input), Color::gray), {.width = digit_side,
                                                                   .height = digit_side,
                                                                   .interpolation = Interpolation::area,
                                                                   .antialias = false}),
          digit.label};
}

/// The indices of one batch.
struct DigitGroup {
  std::size_t bytes() const { return detail::bytes_of(indices); }

  Share share;
  std::vector<std::size_t> indices;
};

/// The groups that `shuffle` and `batch` would make of the indices below `count`, with the same draws.
Reader<DigitGroup> digit_groups(const detail::Node& range, std::size_t count,
                                const MnistBatchOptions& options) {
  const auto body = [count, options](Source<DigitGroup> source, Random random) -> Sequence<DigitGroup> {
    const detail::Context& context = context_of(source);
    const std::size_t rows = std::min(options.batch_size, count);
    std::size_t next = std::min(options.shuffle - 1, count);
    detail::Reservation reservation = context.reserve(next + rows);
    reservation.cover(next * sizeof next + rows * digit_pixels * sizeof(float), next + rows);
    std::vector<std::size_t> held(next);
    std::iota(held.begin(), held.end(), 0);

    for (std::size_t done = 0; done < count; done += rows) {
      DigitGroup group{context.share, std::vector<std::size_t>(std::min(rows, count - done))};
      for (std::size_t& index : group.indices) {
        if (next < count) held.push_back(next++);
        index = std::exchange(held[random.below(held.size())], +held.back());
        held.pop_back();
      }
      co_yield source.slot(group.indices[0] + 1, [&group] { return std::move(group); });
    }
  };
  return detail::add_source<DigitGroup>({.divides = true},
                                        {.name = "shuffle",
                                         .version = detail::version_of(options.shuffle, options.batch_size),
                                         .file = range.file,
                                         .fingerprint = range.fingerprint},
                                        body);
}

Batch collate_digits(const DigitFiles& files, const DigitGroup& group, Tag& tag,
                     const detail::Context& context) {
  detail::GroupTags tags(tag, group.indices.size(), group.share);
  std::vector<StoredDigit> digits;
  digits.reserve(group.indices.size());
  for (const std::size_t index : group.indices) {
    Tag& row = tags.add(index + 1);
    if (row.error) continue;
    try {
      const StoredDigit& digit = digits.emplace_back(StoredDigit{
          files.pictures->values() + index * digit_pixels, files.label(static_cast<std::int64_t>(index))});
      for (int i = 0; i < digit_pixels; i += 64) __builtin_prefetch(digit.pixels + i, 0, 2);
    } catch (...) {
      row.error = detail::blame(row.origin, "mnist");
    }
  }
  const auto list = [](const void* rows, std::size_t row, Columns& out) {
    columns(static_cast<const StoredDigit*>(rows)[row], out);
  };
  return detail::collate(tags.seal(context), digits.data(), list, context);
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
    if (std::filesystem::exists(path.replace_filename(candidate))) return path;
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

  const DigitFiles files{pictures, labels, path};
  const auto digit = [files](std::int64_t index) {
    const std::int32_t label = files.label(index);
    return Digit{files.pictures->image(index), label};
  };
  auto node = std::make_shared<detail::Node>(
      *node_of(indexed(pictures->count(), digit,
                       {.name = "mnist",
                        .version = detail::version_of(),
                        .file = images,
                        .fingerprint = [hash = labels->hash(pictures->hash())] { return hash; }})));
  if (pictures->has_sides(digit_side)) node->offer = files;
  return Reader<Digit>(node);
}

Reader<Batch> mnist_batches(const Reader<Digit>& digits, const MnistBatchOptions& options) {
  const auto shuffled = shuffle(options.shuffle);  // These check the sizes.
  const auto batched = batch(options.batch_size);
  const detail::Node& last = *node_of(digits);
  const auto* files = std::any_cast<DigitFiles>(&last.offer);
  // A `shuffle()` keeps the offer, and makes the source random.
  if (files == nullptr || last.inputs.front()->random) {
    return digits | shuffled | map({.name = "fit_digit", .version = detail::version_of()}, fitted) | batched |
           prefetch(options.device);
  }
  return detail::add_map(
             digit_groups(*last.inputs.front(), files->pictures->count(), options),
             {.name = last.name, .version = last.version},
             [files = *files](const DigitGroup& group, auto& tag, const detail::Context& context) -> Batch {
               return collate_digits(files, group, tag, context);
             }) |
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
