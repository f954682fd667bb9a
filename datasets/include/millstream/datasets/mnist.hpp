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

/// The grey images of an IDX file, or of a CSV file with a column for each pixel, without their labels. The
/// file may be gzipped, holds up to 1 GiB of pixels, and is read at once.
Reader<Image> idx_images(const std::string& path);

/// The grey images and the labels of an IDX or CSV file, as MNIST and its relatives come. An IDX file's
/// labels are in the file beside it that has "labels" for "images" in its name, and "idx1" for "idx3".
///
///     mnist("train-images-idx3-ubyte.gz") | shuffle() | batch(128)
Reader<Digit> mnist(const std::string& images);

/// What is done to a picture before it is resized, so that it looks like a data set's images.
enum class Framing : std::uint8_t {
  none,
  light_on_dark,  ///< It is made grey, and inverted if its border is light.
  centered,       ///< Its ink is cropped, made light on black, and centred in a 20-pixel box, as MNIST's is.
};

/// How any picture becomes a classifier's input.
struct ImageForm {
  bool operator==(const ImageForm&) const = default;
  int values() const { return width * height * (color == Color::gray ? 1 : 3); }

  int width = 28;
  int height = 28;
  Color color = Color::gray;
  Framing framing = Framing::none;
};

/// Frames a picture, and then gives it the form's colours and stretches it to the form's size.
Image fitted(Image image, const ImageForm& form);

/// Makes any picture grey, and inverts it if its border is light.
Image like_mnist(Image image);

struct MnistBatchOptions {
  std::size_t batch_size = 128;
  /// The size of the shuffle buffer; 1 keeps the order.
  std::size_t shuffle = 1;
  Device device;
  ImageForm form;
};

/// The ready-made reader for training, evaluation and prediction alike. It is fastest straight after `mnist`,
/// if the images already have the form. Its columns:
///
///     pixel  float32 [rows, form.values()], from -1 to 1, of the `fitted` image
///     label  int32 [rows]
Reader<Batch> mnist_batches(const Reader<Digit>& digits, const MnistBatchOptions& options = {});

}  // namespace millstream
