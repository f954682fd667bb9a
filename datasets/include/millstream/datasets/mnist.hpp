#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "millstream/pipeline/batch.hpp"
#include "millstream/readers/example.hpp"
#include "millstream/readers/image.hpp"

namespace millstream {

/// A small image, such as a digit, and the number of its class.
using Digit = Example<Image, std::int32_t>;

/// Gives the grey images of an IDX file, or of a CSV file with a column for each pixel, without their labels.
/// The file may be gzipped, and may hold up to 1 GiB of pixels. This call reads it into memory, and throws an
/// Error if it is in neither format.
///
/// The reader is fastest when `batch` follows it with at most one `shuffle` and a `normalize` to float32
/// between them, because the rows then travel in blocks. The batches and positions are the same either way.
Reader<Image> idx_images(const std::string& path);

/// Gives the grey images and the labels of an IDX or CSV file, in the layout of MNIST and its relatives.
/// The file may be gzipped, and may hold up to 1 GiB of pixels. This call reads it into memory, and throws an
/// Error if it is in neither format or has no labels. The labels of an IDX file are in the file beside it
/// whose name has `labels` in place of `images`, and `idx1` in place of `idx3`.
///
/// The reader is fastest when `batch` follows it with at most one `shuffle` and a `normalize` to float32
/// between them, because the rows then travel in blocks. The batches and positions are the same either way.
///
///     mnist("train-images-idx3-ubyte.gz") | shuffle() | batch(128)
Reader<Digit> mnist(const std::string& images);

/// What is done to a picture before it is resized, so that it looks like the images that a model trained on.
enum class Framing : std::uint8_t {
  none,           ///< The picture is left as it is.
  light_on_dark,  ///< The picture is made grey, and inverted if its border is light.
  /// The ink is made light on black, scaled to fit 20 x 20 pixels and centred in 28 x 28, as in MNIST.
  centered,
};

/// The size, colour and framing of a classifier's input. `fitted` brings any picture into this form.
struct ImageForm {
  bool operator==(const ImageForm&) const = default;
  /// Returns the number of values in one image: its width times its height times its channels.
  int values() const { return width * height * (color == Color::gray ? 1 : 3); }

  int width = 28;
  int height = 28;
  Color color = Color::gray;
  Framing framing = Framing::none;
};

/// Prepares a picture for a classifier: applies the framing of `form`, converts the picture to its colour,
/// and stretches it to its size.
Image fitted(Image image, const ImageForm& form);

/// Makes a picture grey, and inverts it if its border is light, so that its ink is light on dark as in MNIST.
/// The size is unchanged.
Image like_mnist(Image image);

/// Options for `mnist_batches` and `SmallImages::batches`.
struct MnistBatchOptions {
  std::size_t batch_size = 128;
  /// The number of samples in the shuffle buffer; 1 keeps their order.
  std::size_t shuffle = 1;
  /// Where the batches are delivered; by default, the CPU.
  Device device;
  /// The form to which each image is fitted; by default, 28 x 28 grey pixels with no framing.
  ImageForm form;
};

/// Turns small labelled images into batches for a classifier, for training, evaluation and prediction alike.
/// It is fastest when `digits` comes straight from `mnist`, and the images already have `options.form`.
///
///     mnist_batches(mnist("train-images-idx3-ubyte.gz"), {.shuffle = 8192})
///
/// The batches have these columns:
/// - `pixel`: float32 [rows, `form.values()`], the pixels of the `fitted` image, scaled to run from -1 to 1.
/// - `label`: int32 [rows].
Reader<Batch> mnist_batches(const Reader<Digit>& digits, const MnistBatchOptions& options = {});

}  // namespace millstream
