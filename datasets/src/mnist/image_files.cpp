#include "mnist/image_files.hpp"

#include <fmt/format.h>

#include "millstream/datasets/detail/path_beside.hpp"
#include "millstream/pipeline/detail/fields.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/readers/detail/line_reader.hpp"
#include "mnist/idx.hpp"
#include "mnist/pixel_csv.hpp"

namespace millstream::detail {
namespace {

/// The array lies in `table`, which gets the whole file.
IdxArray read_idx(LineReader& file, ImageTable& table) {
  for (auto block = file.next_block(); !block.empty(); block = file.next_block()) table.append(block);
  try {
    return parse_idx(table.bytes);
  } catch (const Error& error) {
    throw Error({table.path}, {}, error.cause(), error.hint());
  }
}

std::string with_last_replaced(std::string text, std::string_view from, std::string_view to) {
  if (const std::size_t at = text.rfind(from); at != std::string::npos) text.replace(at, from.size(), to);
  return text;
}

std::string idx_labels_path(const std::string& images) {
  const std::string_view plain = without_query(images);
  const std::string own_name(plain.substr(plain.rfind('/') + 1));
  const std::string stem = with_last_replaced(own_name, "images", "labels");
  const std::string usual = with_last_replaced(stem, "idx3", "idx1");
  if (usual == own_name)
    throw Error({images}, {},
                "the labels cannot be found, because the file's name has neither 'images' nor 'idx3'");
  const std::string of_qmnist = with_last_replaced(usual, "idx1-ubyte", "idx2-int");
  for (const std::string& name : {usual, of_qmnist}) {
    const std::string other = name.ends_with(".gz") ? name.substr(0, name.size() - 3) : name + ".gz";
    for (const std::string& candidate : {name, other}) {
      std::string path = path_beside(images, candidate);
      if (kind_of(path) != FileKind::absent) return path;
    }
  }
  throw Error({images}, {}, fmt::format("its labels, {}, are not beside it", usual));
}

void add_idx_labels(ImageTable& images) {
  ImageTable stored{idx_labels_path(images.path)};
  LineReader file(stored.path);
  const IdxArray labels = read_idx(file, stored);
  // QMNIST has eight integers for each image, of which the first is its class.
  const bool is_qmnist = labels.value_bytes == 4 && labels.shape == Shape{labels.shape[0], 8};
  if (labels.shape.size() != 1 && !is_qmnist)
    throw Error({stored.path}, {}, "not a file of labels: its shape is " + to_string(labels.shape));
  if (labels.shape[0] != std::ssize(images.labels)) {
    throw Error({stored.path}, {},
                fmt::format("there are {} labels for {} images", labels.shape[0], images.labels.size()));
  }
  for (std::size_t row = 0; row < images.labels.size(); ++row) {
    const std::int32_t label = labels[is_qmnist ? 8 * row : row];
    if (label >= 0 && label <= ImageTable::largest_label) {
      images.labels[row] = label;
    } else {
      images.faults[row] = fmt::format("its label in {} is {}, outside 0 to {}", stored.path, label,
                                       ImageTable::largest_label);
    }
  }
  images.fingerprint = key_of(stored.bytes, images.fingerprint).low;
}

ImageTable read_idx_images(LineReader& file, const std::string& path, ImageLabels labels) {
  ImageTable table{path};
  const IdxArray images = read_idx(file, table);
  if (images.shape.size() != 3)
    throw Error({path}, {}, "not a file of images: its shape is " + to_string(images.shape));
  if (images.value_bytes != 1) throw Error({path}, {}, "the images' pixels are not unsigned bytes");
  table.height = images.shape[1];
  table.width = images.shape[2];
  table.header = table.bytes.size() - images.values.size();
  table.labels.resize(images.shape[0]);
  table.fingerprint = key_of(table.bytes, 0).low;
  if (labels == ImageLabels::needed) add_idx_labels(table);
  return table;
}

}  // namespace

std::shared_ptr<const ImageTable> read_image_table(const std::string& path, ImageLabels labels) {
  LineReader file(path);
  return std::make_shared<const ImageTable>(file.peek(1).starts_with('\0')
                                                ? read_idx_images(file, path, labels)
                                                : read_pixel_csv(file, path, labels));
}

}  // namespace millstream::detail
