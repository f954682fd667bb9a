// The readers that the command and the models use, which make their own batches.

#include <filesystem>

#include "interpreter.hpp"
#include "millstream/datasets/ctr.hpp"
#include "millstream/datasets/gnr.hpp"
#include "millstream/datasets/images.hpp"
#include "millstream/datasets/label_list.hpp"
#include "millstream/datasets/mnist.hpp"
#include "millstream/datasets/ocr.hpp"

namespace millstream::python {
namespace {

using DataPath = const std::filesystem::path&;
using Sides = std::array<int, 2>;  // The height and the width.

ResizeOptions stretched_to(Sides sides) { return {.width = sides[1], .height = sides[0]}; }

Batches batches_of_images(std::size_t size, const std::vector<std::filesystem::path>& inputs,
                          std::size_t shuffle, std::optional<Sides> sides, const std::string& color,
                          bool augment) {
  const bool gray = place_among("image_batches: color", color, {"rgb", "gray"}) == 1;
  return image_batches({inputs.begin(), inputs.end()},
                       {.decode = {.color = gray ? Color::gray : Color::rgb},
                        .image = sides ? std::optional(stretched_to(*sides)) : std::nullopt,
                        .batch_size = size,
                        .shuffle = shuffle,
                        .augment = augment});
}

Batches batches_of_words(std::size_t size, DataPath list, const std::string& dictionary, std::size_t shuffle,
                         Sides sides, bool augment) {
  return ocr_batches(label_list(list), LabelDictionary::parse(dictionary, "dictionary"),
                     {.image = stretched_to(sides),
                      .batch_size = size,
                      .shuffle = shuffle,
                      .augment = augment ? std::optional(DistortOptions()) : std::nullopt});
}

Batches batches_of_digits(std::size_t size, DataPath images, std::size_t shuffle) {
  return mnist_batches(mnist(images), {.batch_size = size, .shuffle = shuffle});
}

Batches batches_of_clicks(std::size_t size, DataPath path, DataPath meta, std::size_t shuffle) {
  return ctr_batches(ctr_lines(path, CtrDimensions::load(meta)), {.batch_size = size, .shuffle = shuffle});
}

Batches batches_of_questions(std::size_t size, DataPath folder, std::size_t shuffle) {
  return gnr_samples(folder, shuffle) | gnr_buckets(size);
}

}  // namespace

void bind_ready_made(nb::module_& module) {
  const nb::call_guard<WithoutGil> reads_files;
  module.def("image_batches", batches_of_images, reads_files);
  module.def("ocr_batches", batches_of_words, reads_files);
  module.def("mnist_batches", batches_of_digits, reads_files);
  module.def("ctr_batches", batches_of_clicks, reads_files);
  module.def("gnr_batches", batches_of_questions, reads_files);
}

}  // namespace millstream::python
