#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "millstream/datasets/mnist.hpp"

namespace millstream {
namespace detail {
struct ImageTable;
}

/// Returns the `count` class names "0", "1" and so on, for classes that have only numbers.
std::vector<std::string> numbered_classes(std::size_t count);

/// The data of an image classifier: an IDX or CSV file that `mnist` reads, or a folder that has a subfolder
/// of pictures for each class. It works out the classes and the input size that suit the data.
///
///     const SmallImages images("letters/train");
///     images.batches(images.classes(), {.shuffle = 8192, .form = images.form()})
class SmallImages {
 public:
  /// Opens a file or a folder. A file is read into memory here, and an Error is thrown if it is malformed or
  /// has no labels.
  explicit SmallImages(std::string path);
  /// Reads an IDX or CSV file for prediction. The file needs no labels, and every sample gets the label 0.
  static SmallImages without_labels(std::string file);

  bool is_folder() const { return !table_; }
  /// Returns the names of the classes. A folder's classes are the names of its subfolders, sorted as numbers
  /// if they all are numbers. A file's classes are the numbers from 0 to its largest label.
  std::vector<std::string> classes() const;
  /// Returns the median size of the images, with their usual colour and framing. Each call examines a sample
  /// of 256 images. The size is scaled down until its longer side is at most 128 pixels.
  ImageForm form() const;

  /// Gives the images through a shuffle buffer of `buffer` samples, each labelled with its index in
  /// `classes()`. A file's images come as they are stored, and a folder's pictures are fitted to `form()`.
  Reader<Digit> shuffled(std::size_t buffer) const;
  /// Gives batches like those of `mnist_batches`, for a model that has these `classes`. The data's classes
  /// are matched to them by name, and any other class is an Error.
  ///
  /// A folder's pictures are fitted to `options.form` once, and cached in memory. A file's images are never
  /// given `Framing::light_on_dark`, and get `Framing::centered` only if they are not centred already.
  Reader<Batch> batches(const std::vector<std::string>& classes, MnistBatchOptions options) const;

 private:
  SmallImages(std::string path, std::shared_ptr<const detail::ImageTable> table);

  std::string path_;
  std::shared_ptr<const detail::ImageTable> table_;  // Null for a folder.
};

}  // namespace millstream
