#include "millstream/tasks/ocr.hpp"

#include <nanobind/stl/unique_ptr.h>

#include <filesystem>
#include <mutex>

#include "arrays.hpp"
#include "interpreter.hpp"

namespace millstream::python {
namespace {

/// Python's threads may share one.
struct Recogniser {
  explicit Recogniser(Ocr model) : ocr(std::move(model)) {}

  Ocr ocr;
  std::mutex mutex;
};

Image image_from_array(nb::handle array) {
  const std::optional<Tensor> tensor = tensor_from_python(array);
  const Shape shape = tensor ? tensor->shape() : Shape();
  const bool is_grey = shape.size() == 2 || (shape.size() == 3 && shape[2] == 1);
  if (!tensor || tensor->dtype() != DType::uint8 || (!is_grey && (shape.size() != 3 || shape[2] != 3)))
    throw std::invalid_argument(
        "Ocr: an array must be uint8, and [height, width] or [height, width, 1 or 3]");
  Image image = Image::blank(shape[1], shape[0], is_grey ? Color::gray : Color::rgb);
  std::ranges::copy(tensor->values<std::uint8_t>(), image.pixels.begin());
  return image;
}

/// Each source is a path as text, a file's contents as bytes, or an array.
Image image_from(nb::handle source) {
  if (nb::isinstance<nb::str>(source)) {
    const File file{text_from_python(source)};
    const WithoutGil unlocked;
    return load_image(file, ocr_decoding);
  }
  if (!nb::isinstance<nb::bytes>(source)) return image_from_array(source);
  const auto bytes = nb::borrow<nb::bytes>(source);
  const WithoutGil unlocked;
  return decoded({bytes.c_str(), bytes.size()}, ocr_decoding);
}

nb::list read_images(Recogniser& recogniser, const nb::list& sources) {
  std::vector<Image> images;
  for (const nb::handle source : sources)
    images.push_back(resized_for_ocr(image_from(source), recogniser.ocr.settings().image));
  std::vector<Ocr::Prediction> predictions;
  {
    const WithoutGil unlocked;
    const std::scoped_lock lock(recogniser.mutex);
    predictions = recogniser.ocr.predict(std::move(images));
  }
  nb::list readings;
  for (const auto& [text, confidence] : predictions)
    readings.append(nb::make_tuple(text_to_python(text), confidence));
  return readings;
}

}  // namespace

void bind_ocr(nb::module_& module) {
  nb::class_<Recogniser>(module, "Recogniser").def("read", read_images);
  module.def(
      "load_ocr",
      [](const std::filesystem::path& checkpoint, int threads, int beam,
         const std::optional<std::vector<std::string>>& lexicon) {
        Ocr ocr = Ocr::load(checkpoint, {.threads = threads});
        ocr.set_beam(beam);
        if (lexicon) ocr.set_lexicon({*lexicon, "the lexicon"});
        return std::make_unique<Recogniser>(std::move(ocr));
      },
      nb::call_guard<WithoutGil>());
}

}  // namespace millstream::python
