#include <fmt/format.h>

#include <optional>

#include "lists.hpp"
#include "millstream/command/log.hpp"
#include "millstream/command/predictions.hpp"
#include "millstream/command/shared_flags.hpp"
#include "millstream/datasets.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "mistakes.hpp"
#include "ocr.hpp"
#include "verbs/pictures.hpp"

// What `eval` and `infer` do with a recogniser.
namespace millstream::command {
namespace {

constexpr Output file_of_readings{.description = "a file of a recogniser's predictions",
                                  .start = "\n?.+\n",
                                  .line = R"([^\t]+\t.*\t[01]\.\d{4}|(Output|Target) Transcription: .*|)"};

/// How the model's output becomes text.
struct Decoding {
  int beam = 1;
  std::string lexicon;
};

void add_decoding(Flags& flags, Decoding& decoding) {
  flags.number(
      "--beam", decoding.beam,
      "Decodes with a prefix beam search that keeps N texts. With 1, the best symbol of each frame is taken.",
      {1, 1000});
  flags
      .path("--lexicon", decoding.lexicon, "FILE",
            "Names a list of words, one a line, and reads each image as the likeliest of them: as typed, in "
            "capitals, in small letters or capitalised. The search is exact. An image of any other word gets "
            "a wrong word, with a low confidence.")
      .excludes("--beam");
}

void set_decoding(Ocr& ocr, const Decoding& flags, const Common& common) {
  ocr.set_beam(flags.beam);
  if (flags.lexicon.empty()) return;
  const std::vector<std::size_t> left_out =
      ocr.set_lexicon(WordList::load(flags.lexicon, common.list.encoding));
  if (!left_out.empty()) {
    log(fmt::format(
        "{}:{}: warning: the model's dictionary cannot spell the word; words left out for that: {}",
        flags.lexicon, left_out.front() + 1, left_out.size()));
  }
}

struct EvalOcr {
  Decoding decoding;
  std::size_t mistakes = 0;
};

void add_mistakes(const std::vector<WordReading>& mistakes, Report& report) {
  std::vector<Json> listed;
  Report::Rows rows;
  for (const WordReading& mistake : mistakes) {
    listed.push_back(mistake.json());
    rows.push_back({{"origin", mistake.origin},
                    {"image", mistake.image},
                    {"label", mistake.label},
                    {"text", mistake.text},
                    {"confidence", fmt::format("{:.4f}", mistake.confidence)}});
  }
  report.add_json("mistakes", listed)
      .tabulate("mistakes", {"origin", "image", "confidence", "label", "text"}, rows);
}

Report run(const EvalOcr& flags, Request& request, const Common& common) {
  auto ocr = request.load<Ocr>();
  set_decoding(ocr, flags.decoding, common);
  const SurveyedList list(request.input, common);
  list.warn_of_unknown_symbols(ocr.dictionary());
  WorstMistakes mistakes(flags.mistakes);
  const auto judge = [&mistakes](const Ocr::Prediction& prediction, std::string_view label, Origin origin) {
    mistakes.consider(prediction, label, origin);
    return word_scores(prediction.text, label) += edit_scores(prediction.text, label);
  };
  auto [scores, report] =
      evaluate(ocr.network(), ocr.batches(list.words, request.batch_size), ocr.evaluator(judge), common);
  if (scores.left_out > 0) log_lines(left_out_warning(scores, ocr));
  if (flags.mistakes > 0) add_mistakes(mistakes.in(list.words), report);
  return report;
}

struct InferOcr {
  Decoding decoding;
  std::optional<ops::Window> image_shape;
  std::string dict;
};

void check_against(const Ocr& ocr, const InferOcr& flags, const Request& request) {
  const ResizeOptions& image = ocr.settings().image;
  if (const auto shape = flags.image_shape)
    request.expect_agreement(shape->width == image.width && shape->height == image.height, "--image-shape");
  if (!flags.dict.empty())
    request.expect_agreement(LabelDictionary::load(flags.dict).text() == ocr.dictionary().text(), "--dict");
}

Report run(const InferOcr& flags, Request& request, const Common& common) {
  auto ocr = request.load<Ocr>();
  check_against(ocr, flags, request);
  set_decoding(ocr, flags.decoding, common);
  Predictions output(request, common, file_of_readings);

  // A batch holds no paths, so each picture brings its whole entry as its label.
  const auto with_entry = [](ListedPicture entry) {
    return Example<File, ListedPicture>{entry.input, std::move(entry)};
  };
  const auto to_size = [size = ocr.settings().image](Example<Image, ListedPicture>&& picture) {
    picture.input = resized_for_ocr(std::move(picture.input), size);
    return std::move(picture);
  };
  // Only lines of one width go through the network together, so it takes more of them to fill a batch.
  const std::size_t at_once = request.batch_size * (ocr.keeps_aspect() ? 32 : 1);
  const auto groups = pictures_in(request.input, common.list) | map("infer", with_entry) |
                      decode_image(ocr_decoding) | map("resize", to_size) | group(at_once);
  std::vector<Json> readings;
  for (auto& pictures : groups.open(common.open())) {
    std::vector<Image> images(pictures.size());
    for (std::size_t row = 0; row < images.size(); ++row) images[row] = std::move(pictures[row].input);
    for (std::size_t row = 0; const auto& [text, confidence] : ocr.predict(std::move(images))) {
      const auto& [file, label] = pictures[row++].label;
      const std::string path = detail::without_secrets(file.path);
      output.add_line(
          request.preset.empty()
              ? fmt::format("{}\t{}\t{:.4f}", detail::one_line(path), detail::one_line(text), confidence)
              : fmt::format("\nOutput Transcription: {}\nTarget Transcription: {}", detail::one_line(text),
                            detail::one_line(label)));
      if (output.in_report()) readings.push_back(WordReading{path, text, confidence, label}.json());
    }
  }
  return output.finish(readings);
}

}  // namespace

Use declare_eval_ocr(Flags& flags) {
  auto& own = flags.keep<EvalOcr>();
  add_decoding(flags, own.decoding);
  flags.number("--mistakes", own.mistakes,
               "Lists the N readings with the most edits for each symbol, ignoring case, under the key "
               "`mistakes`. Among equals, the most confident come first. Look there for wrong labels.",
               {0});
  return [&own](Request& request, const Common& common) { return run(own, request, common); };
}

Use declare_infer_ocr(Flags& flags) {
  auto& own = flags.keep<InferOcr>();
  flags.describe(
      "For `ocr`, each line has the image's path, its text and the confidence, with tabs between them. The "
      "confidence is the probability that the model gives to exactly that text.");
  add_decoding(flags, own.decoding);
  flags.list_under(checked_flags);
  const auto set_shape = [&own](const std::string& text) {
    own.image_shape = parse_size("--image-shape", text);
  };
  flags
      .parsed("--image-shape,--image_shape", set_shape,
              "Gives the image size that the `ocr` checkpoint must have.")
      .placeholder("WxH");
  flags.path("--dict,--label_dict_path", own.dict, "FILE",
             "Names a dictionary, which must be that of the `ocr` checkpoint.");
  return [&own](Request& request, const Common& common) { return run(own, request, common); };
}

}  // namespace millstream::command
