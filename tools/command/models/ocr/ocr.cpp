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
  flags.describe(
      "A batch has the column `image` (uint8, [rows, height, width, 1]), and the ragged columns `label` "
      "(int32 ids) and `text` (the label in UTF-8). With --image-height, the ragged column `whole` has the "
      "pixels of any line that `image` has squeezed to 64 heights.");
  flags.add_example("train/labels.txt --image-height 32 --augment");
  flags
      .path("list", own.list, "FILE",
            "Names a label list, which has a line for each image with its path and its text.")
      .required();
  flags.path("--dict", own.dict, "FILE", "Names the dictionary that turns the labels into ids.")
      .default_help("By default, one is built from the list.");
  add_list_flags(flags);
  flags.list_under("Images");
  add_image(flags, own.image);
  add_image_height(flags, own.image);
  add_augment(flags, own.augment);
  flags.list_under("");
  add_reading(flags, reading, true);
  add_cache(flags);
  return [&own, &reading](const Common& common) { return run(own, reading, common); };
}

}  // namespace

Model ocr_model() {
  return {
      .name = "ocr",
      .summary = "Trains a recogniser, which reads an image of one word or one line of text.",
      .train = declare_train_ocr,
      .eval = declare_eval_ocr,
      .infer = declare_infer_ocr,
      .predictor = predictor_of<Ocr>,
      .batch_size = 32,
      .readers = {{"ocr", "Reads images of words or lines from a label list.", declare_read_ocr,
                   /*before=*/"images"}},
      .verbs = {{"demo", "Trains a small recogniser on rendered words, and reads new ones with it.",
                 declare_demo, /*before=*/"read"},
                {"dict", "Builds or extends a dictionary of the symbols in label lists.", declare_dict,
                 "read"},
                {"check", "Checks label lists and their images before training.", declare_check, "read"},
                {"synth", "Renders images of words, and writes their label list.", declare_synth, "prepare"}},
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
