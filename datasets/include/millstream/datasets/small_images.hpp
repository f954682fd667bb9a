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

/// The names "0", "1" and so on, for classes that have only numbers.
std::vector<std::string> numbered_classes(std::size_t count);

/// A classifier's data: a file that `mnist` reads, or a folder with a folder of pictures for each class.
///
///     const SmallImages images("letters/train");
///     images.batches(images.classes(), {.shuffle = 8192, .form = images.form()})
class SmallImages {
 public:
  /// A file is read at once.
  explicit SmallImages(std::string path);
  /// For prediction: a file whose labels, if it has any, are all taken as 0.
  static SmallImages without_labels(std::string file);

  bool is_folder() const { return !table_; }
  /// A folder's classes are its folders' names, sorted as numbers if they all are numbers. A file's classes
  /// are the numbers from 0 to its largest label.
  std::vector<std::string> classes() const;
  /// The form that the images have, judged by a sample of them. Its longer side is at most 128 pixels.
  ImageForm form() const;

  /// Gives a file's images as they are, and a folder's in their `form`. `buffer` is that of the shuffle.
  Reader<Digit> shuffled(std::size_t buffer) const;
  /// The `mnist_batches` for a model that has these classes. They are matched by name, and any other class is
  /// an Error. A file's images are framed only to centre them, if they are not centred already.
  Reader<Batch> batches(const std::vector<std::string>& classes, MnistBatchOptions options) const;

 private:
  SmallImages(std::string path, std::shared_ptr<const detail::ImageTable> table);

  std::string path_;
  std::shared_ptr<const detail::ImageTable> table_;  // Null for a folder.
};

}  // namespace millstream
