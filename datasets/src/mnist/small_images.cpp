#include "millstream/datasets/small_images.hpp"

#include <algorithm>
#include <utility>

#include "millstream/pipeline.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/readers/decode_image.hpp"
#include "millstream/readers/detail/shard_images.hpp"
#include "millstream/readers/list_files.hpp"
#include "mnist/framing.hpp"
#include "mnist/image_files.hpp"
#include "mnist/table_readers.hpp"

namespace millstream {
namespace {

bool has_colors(const Image& image) {
  for (std::size_t at = 0; image.color == Color::rgb && at < image.bytes(); at += 3) {
    const auto [least, most] = std::ranges::minmax(std::span(image.pixels).subspan(at, 3));
    if (most - least > 8) return true;
  }
  return false;
}

/// The form of one image, as it is.
ImageForm form_of_digit(const Digit& digit) {
  const Image& image = digit.input;
  if (has_colors(image)) return {image.width, image.height, Color::rgb};
  return {image.width, image.height, Color::gray, detail::framing_of(converted(image, Color::gray))};
}

/// The median size, with the colours and the framing that 19 in 20 of the images keep to.
ImageForm usual_form(std::vector<ImageForm> forms) {
  if (forms.empty()) return {};  // Reading the images will say what is wrong with them.
  const auto ranked = [&forms](auto member, std::size_t place) {
    std::ranges::sort(forms, {}, member);
    return forms[place].*member;
  };
  const std::size_t few = forms.size() / 20;
  ImageForm form{ranked(&ImageForm::width, forms.size() / 2), ranked(&ImageForm::height, forms.size() / 2),
                 ranked(&ImageForm::color, forms.size() - 1 - few), ranked(&ImageForm::framing, few)};
  constexpr std::int64_t longest_side = 128;
  if (const int longer = std::max(form.width, form.height); longer > longest_side) {
    for (int* side : {&form.width, &form.height})
      *side = std::max(1, static_cast<int>((*side * longest_side + longer / 2) / longer));
  }
  return form;
}

auto class_files(const std::string& folder, const std::vector<std::string>& classes) {
  return class_folders(folder, {detail::image_extensions(), classes});
}

Reader<Digit> fitted_pictures(const std::string& folder, const std::vector<std::string>& classes,
                              const ImageForm& form, std::size_t buffer) {
  const auto fit = [form](Digit digit) { return Digit{fitted(std::move(digit.input), form), digit.label}; };
  return class_files(folder, classes) | shuffle(buffer) | decode_image({.color = form.color}) |
         map({.name = "fit_picture",
              .version = detail::version_of(form.width, form.height, form.color, form.framing)},
             fit);
}

}  // namespace

std::vector<std::string> numbered_classes(std::size_t count) {
  std::vector<std::string> names;
  while (names.size() < count) names.push_back(std::to_string(names.size()));
  return names;
}

SmallImages::SmallImages(std::string path, std::shared_ptr<const detail::ImageTable> table)
    : path_(std::move(path)), table_(std::move(table)) {}

SmallImages::SmallImages(std::string path) : path_(std::move(path)) {
  if (detail::kind_of(path_) != FileKind::folder)
    table_ = detail::read_image_table(path_, detail::ImageLabels::needed);
}

SmallImages SmallImages::without_labels(std::string file) {
  auto table = detail::read_image_table(file, detail::ImageLabels::ignored);
  return {std::move(file), std::move(table)};
}

std::vector<std::string> SmallImages::classes() const {
  if (table_) {
    const std::int32_t largest = std::ranges::max(table_->labels);
    if (largest == 0 && !table_->faults.empty()) {  // The faults hide the classes.
      const auto& [row, cause] = *table_->faults.begin();
      throw Error(table_->origin(row), {}, cause);
    }
    return numbered_classes(largest + 1);
  }
  std::vector<std::string> names = class_names(path_);
  if (names.empty()) throw Error({path_}, {}, "there is no folder in it to be a class");
  const auto is_number = [](const std::string& name) {
    return name.find_first_not_of("0123456789") == std::string::npos;
  };
  if (std::ranges::all_of(names, is_number))
    std::ranges::sort(names, {}, [](std::string_view name) { return std::pair(name.size(), name); });
  return names;
}

ImageForm SmallImages::form() const {
  constexpr std::int64_t sample = 256;
  const Reader<Digit> images = table_ ? detail::digits_in(table_) | shuffle() | take(sample)
                                      : class_files(path_, {}) | shuffle() | take(sample) | decode_image();
  const OpenOptions quietly{.on_error = OnError::skip, .max_skipped = 1, .on_skip = [](const Error&) {}};
  std::vector<ImageForm> forms;
  for (const ImageForm& form : (images | map("form", &form_of_digit)).open(quietly)) forms.push_back(form);
  return usual_form(std::move(forms));
}

Reader<Digit> SmallImages::shuffled(std::size_t buffer) const {
  return table_ ? detail::digits_in(table_) | shuffle(buffer)
                : fitted_pictures(path_, classes(), form(), buffer);
}

Reader<Batch> SmallImages::batches(const std::vector<std::string>& classes, MnistBatchOptions options) const {
  if (table_) {
    if (options.form.framing != Framing::centered || form().framing == Framing::centered)
      options.form.framing = Framing::none;
    return mnist_batches(detail::digits_in(table_, classes), options);
  }
  const Reader<Digit> pictures = fitted_pictures(path_, classes, options.form, options.shuffle) | cache();
  options.shuffle = 1;
  options.form.framing = Framing::none;
  return mnist_batches(pictures, options);
}

}  // namespace millstream
