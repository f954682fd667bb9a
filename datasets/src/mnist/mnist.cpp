#include "millstream/datasets/mnist.hpp"

#include "millstream/pipeline.hpp"
#include "millstream/pipeline/detail/row_table.hpp"
#include "mnist/image_files.hpp"
#include "mnist/table_readers.hpp"

namespace millstream {
namespace {

/// Writes pixels as `mnist_batches` has them.
void scale_pixels(const std::uint8_t* pixels, std::size_t count, float* scaled) {
  // For every byte this rounds exactly as pixel / 255 * 2 - 1 does, without the slow division.
  for (std::size_t i = 0; i < count; ++i) scaled[i] = static_cast<float>(3 * pixels[i]) * (2.0F / 765) - 1;
}

struct FittedDigit {
  std::size_t bytes() const { return image.bytes(); }

  Image image;
  std::int32_t label;
};

void columns(const FittedDigit& digit, Columns& out) {
  out.dense<float>("pixel", {std::ssize(digit.image.pixels)}, [&digit](std::span<float> scaled) {
    scale_pixels(digit.image.pixels.data(), scaled.size(), scaled.data());
  });
  out.dense("label", digit.label);
}

/// Stored positions hash it, and those for MNIST's own form name no setting.
std::string form_version(const ImageForm& form) {
  return form == ImageForm() ? detail::version_of()
                             : detail::version_of(form.width, form.height, form.color, form.framing);
}

bool offers_rows_in(const ImageForm& form, const detail::RowOffer* offer) {
  return offer != nullptr && !offer->shuffle && form.color == Color::gray && form.framing == Framing::none &&
         offer->source.table->columns.front().shape == Shape{form.height, form.width, 1};
}

}  // namespace

Reader<Image> idx_images(const std::string& path) {
  return detail::images_in(detail::read_image_table(path, detail::ImageLabels::ignored));
}

Reader<Digit> mnist(const std::string& images) {
  return detail::digits_in(detail::read_image_table(images, detail::ImageLabels::needed));
}

Reader<Batch> mnist_batches(const Reader<Digit>& digits, const MnistBatchOptions& options) {
  const ImageForm& form = options.form;
  const auto fit = [form](Digit digit) {
    return FittedDigit{fitted(std::move(digit.input), form), digit.label};
  };
  const Reader<Batch> plain = digits | shuffle(options.shuffle) |
                              map({.name = "fit_digit", .version = form_version(form)}, fit) |
                              batch(options.batch_size);
  const auto* offer = detail::offered<detail::RowOffer>(node_of(digits));
  if (!offers_rows_in(form, offer)) return plain | prefetch(options.device);

  detail::RowTable table = *offer->source.table;
  detail::TableColumn& pixels = table.columns.front();
  const auto scale = [count = pixels.stored_bytes](const std::uint8_t* stored, void* place) {
    scale_pixels(stored, count, static_cast<float*>(place));
  };
  pixels = {"pixel", DType::float32, {form.values()}, pixels.stored, pixels.stored_bytes, scale};
  const detail::RowOffer rows(table_rows(std::move(table)), options.shuffle);
  const detail::Chain batches = detail::row_batches(node_of(plain), rows, options.batch_size, false);
  // Release 0.1 hashed a source that shuffled and grouped the indices.
  const detail::Identity in_0_1 =
      detail::Identity({"shuffle", detail::version_of(options.shuffle, options.batch_size), true}, nullptr)
          .then({"mnist", detail::version_of()});
  return Reader<Batch>(detail::with_alias_in_0_1(batches, in_0_1)) | prefetch(options.device);
}

}  // namespace millstream
