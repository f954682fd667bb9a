#include "ocr.hpp"

#include <fmt/format.h>

#include "lists.hpp"
#include "ocr_flags.hpp"

namespace millstream::command {
namespace {

struct ReadOcr {
  std::string list;
  std::string dict;
  ResizeOptions image = OcrBatchOptions().image;
  bool augment = false;
};

Report run(const ReadOcr& flags, const Reading& reading, const Common& common) {
  const SurveyedList list(flags.list, common);
  const auto dictionary =
      flags.dict.empty() ? LabelDictionary(list.symbols) : LabelDictionary::load(flags.dict);
  list.warn_of_unknown_symbols(dictionary);
  return read_all(ocr_batches(list.words, dictionary,
                              {flags.image, reading.batch_size, reading.shuffle, reading.target(),
                               common.cache, flags.augment ? std::optional(DistortOptions()) : std::nullopt}),
                  reading, common);
}

Action declare_read_ocr(Flags& flags, Reading& reading) {
  auto& own = flags.keep<ReadOcr>();
  flags.path("list", own.list, "FILE", "A label list").required();
  flags.path("--dict", own.dict, "FILE", "The dictionary; by default it is built from the list");
  add_list_flags(flags);
  add_image(flags, own.image);
  add_image_height(flags, own.image, "Scale images to this height, and batch them by their width");
  add_augment(flags, own.augment);
  add_reading(flags, reading, true);
  add_cache(flags);
  return [&own, &reading](const Common& common) { return run(own, reading, common); };
}

}  // namespace

Model ocr_model() {
  return {
      .name = "ocr",
      .summary = "The recogniser of words and lines",
      .train = declare_train_ocr,
      .eval = declare_eval_ocr,
      .infer = declare_infer_ocr,
      .predictor = predictor_of<Ocr>,
      .batch_size = 32,
      .readers = {{"ocr", "Word images from a label list", declare_read_ocr, /*before=*/"images"}},
      .verbs = {{"demo", "Render words, train on them, and read new ones", declare_demo, /*before=*/"read"},
                {"dict", "Build or extend a label dictionary", declare_dict, "read"},
                {"check", "Audit label lists and their images before training", declare_check, "read"},
                {"synth", "Render labelled word images", declare_synth, "prepare"}},
      .as_onnx = ocr_as_onnx};
}

std::string left_out_warning(const Scores& scores, const Ocr& ocr) {
  if (ocr.keeps_aspect()) {
    return fmt::format(
        "{}: warning: the label is too long for its image; samples left out of the cost for that: {} of {}\n"
        "hint: `millstream check` lists them; training with a greater --image-height gives more frames",
        detail::one_line(scores.first_left_out), scores.left_out, scores.samples);
  }
  return fmt::format(
      "{}: warning: the label is too long for {} frames; samples left out of the cost for that: {} of {}\n"
      "hint: training with a wider --image-shape, or narrower --pooling, gives more frames",
      detail::one_line(scores.first_left_out), ocr.frames(), scores.left_out, scores.samples);
}

}  // namespace millstream::command
