#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "millstream/datasets.hpp"
#include "millstream/pipeline/detail/pending_file.hpp"
#include "models.hpp"
#include "models/gnr/gnr.hpp"
#include "models/ocr/lists.hpp"
#include "models/ocr/ocr_readings.hpp"

namespace millstream::command {
namespace {

using ListedWord = Example<File, std::string>;

/// A damaged image, or one in another format, is known only by its name. It should get the decoder's
/// message, and be neither passed over nor read as a list.
bool is_image(const File& file) {
  std::error_code ignored;
  return detail::has_extension(file.path, detail::image_extensions()) ||
         (std::filesystem::is_regular_file(file.path, ignored) && detail::starts_like_an_image(file));
}

Reader<ListedWord> words_in(const std::string& input, LabelListOptions options) {
  if (std::filesystem::is_directory(input) && !detail::holds_lmdb(input)) {
    return list_files(input) | filter(is_image) |
           map("no_label", [](File file) { return ListedWord{std::move(file)}; });
  }
  if (is_image({input})) {
    return source<ListedWord>("image", [input](Source<ListedWord> source) -> Sequence<ListedWord> {
      source.begin_file(input);
      co_yield source.slot(0, [&input] { return ListedWord{{input}}; });
    });
  }
  expect_rereadable(input);
  options.unlabelled = Unlabelled::keep_all;
  return label_list(input, options);
}

/// Predictions are lines, on standard output or in a file; or else, with --json alone, part of the report.
class Predictions {
 public:
  Predictions(const Infer& flags, const Common& common, Output kind)
      : input_(flags.input), in_report_(common.json && flags.out.empty()) {
    expect_replaceable(flags.out, kind);
    if (!flags.out.empty()) file_.emplace(flags.out);
  }

  bool in_report() const { return in_report_; }

  void add_line(const std::string& line) {
    ++samples_;
    if (file_) file_->add_line(line);
    if (!file_ && !in_report_) fmt::print("{}\n", line);
  }

  Report finish(const char* key, Report::Value predictions) {
    if (samples_ == 0) throw Error({input_}, {}, "there is nothing to read");
    if (in_report_) return Report().add("samples", samples_).add(key, std::move(predictions));
    if (!file_) return {};
    file_->commit();
    return Report().add("samples", samples_);
  }

 private:
  std::string input_;
  bool in_report_;
  std::optional<detail::PendingFile> file_;
  std::uint64_t samples_ = 0;
};

Output output_of(const Ocr& /*model*/) { return Output::readings; }
Output output_of(const Mlp& /*model*/) { return Output::classes; }
Output output_of(const Ctr& /*model*/) { return Output::chances; }

void check_against(const AnyModel& model, const Infer& flags) {
  const auto expect = [&flags](bool agrees, const char* flag) {
    if (!agrees)
      throw Error({flags.checkpoint}, {}, fmt::format("{} is not the checkpoint's", flag),
                  "the flag can be left out");
  };
  const auto* ocr = std::get_if<Ocr>(&model);
  const auto* ctr = std::get_if<Ctr>(&model);
  if (const auto shape = flags.image_shape)
    expect(ocr != nullptr && shape->width == ocr->settings().image.width &&
               shape->height == ocr->settings().image.height,
           "--image-shape");
  if (!flags.dict.empty())
    expect(ocr != nullptr && LabelDictionary::load(flags.dict).text() == ocr->dictionary().text(), "--dict");
  if (!flags.meta.empty())
    expect(ctr != nullptr && CtrDimensions::load(flags.meta) == ctr->settings().dimensions, "--meta");
  // PaddlePaddle's own files do not say which they are, and predict alike either way.
  if (!flags.model_type.empty())
    expect(ctr != nullptr && (ctr->settings().architecture.as_published ||
                              ctr->settings().architecture.regression == (flags.model_type == "regression")),
           "--model-type");
}

Report predict(Ocr& ocr, const Infer& flags, const Common& common, Predictions& output) {
  // A batch holds no paths, so each picture brings its whole entry as its label.
  const auto with_entry = [](ListedWord entry) {
    return Example<File, ListedWord>{entry.input, std::move(entry)};
  };
  const auto groups = words_in(flags.input, common.list) | map("infer", with_entry) |
                      decode_image(ocr_decoding) | resize(ocr.settings().image) |
                      group(batch_size_for<Ocr>(flags.batch_size));
  std::vector<Report::Reading> readings;
  for (auto& pictures : groups.open(common.open())) {
    std::vector<Image> images(pictures.size());
    for (std::size_t row = 0; row < images.size(); ++row) images[row] = std::move(pictures[row].input);
    for (std::size_t row = 0; const auto& [text, confidence] : ocr.predict(std::move(images))) {
      const auto& [file, label] = pictures[row++].label;
      output.add_line(
          flags.preset.empty()
              ? fmt::format("{}\t{}\t{:.4f}", detail::one_line(file.path), detail::one_line(text), confidence)
              : fmt::format("\nOutput Transcription: {}\nTarget Transcription: {}", detail::one_line(text),
                            detail::one_line(label)));
      if (output.in_report()) readings.push_back({file.path, text, confidence, label});
    }
  }
  return output.finish("predictions", std::move(readings));
}

Example<Image, std::string> not_blank(Example<Image, std::string> picture) {
  const auto [darkest, lightest] = std::ranges::minmax(picture.input.pixels);
  if (darkest == lightest) throw Error("the picture is all one shade");
  return picture;
}

Report predict(Mlp& mlp, const Infer& flags, const Common& common, Predictions& output) {
  const OpenOptions open = common.open();
  std::vector<Report::Guess> guesses;
  const auto add = [&](const std::string& image, const Mlp::Prediction& prediction) {
    const auto& [label, probabilities] = prediction;
    output.add_line(
        fmt::format("{}\t{}\t{:.6f}", detail::one_line(image), label, fmt::join(probabilities, " ")));
    if (output.in_report()) guesses.push_back({image, label, {probabilities.begin(), probabilities.end()}});
  };

  if (std::filesystem::is_directory(flags.input) || is_image({flags.input})) {
    auto pictures =
        (words_in(flags.input, common.list) | decode_image({.color = Color::gray}) | map("infer", &not_blank))
            .open(open);
    for (auto& picture : pictures) add(to_string(pictures.origin()), mlp.predict(std::move(picture.input)));
  } else {
    const auto digits =
        idx_images(flags.input) | map("no_label", [](Image image) { return Digit{std::move(image), 0}; });
    for (const Batch& batch : mlp.batches(digits, batch_size_for<Mlp>(flags.batch_size)).open(open)) {
      auto origin = batch.origins().begin();
      for (const Mlp::Prediction& prediction : mlp.predict(batch)) add(to_string(*origin++), prediction);
    }
  }
  return output.finish("predictions", std::move(guesses));
}

Report predict(Ctr& ctr, const Infer& flags, const Common& common, Predictions& output) {
  const OpenOptions open = common.open();
  detail::require(open.on_error == OnError::fail,
                  "a skipped row would shift every prediction after it, so none may be skipped");
  std::vector<float> predictions;
  for (const Batch& batch :
       ctr.batches(ctr.unlabelled(flags.input), batch_size_for<Ctr>(flags.batch_size)).open(open)) {
    for (const float probability : ctr.predict(batch)) {
      output.add_line(fmt::to_string(probability));
      if (output.in_report()) predictions.push_back(probability);
    }
  }
  return output.finish("predictions", std::move(predictions));
}

}  // namespace

Report run(const Infer& flags, const Common& common) {
  detail::require(!flags.input.empty() || !flags.context.empty(), "input is required");
  AnyModel model = load_model(Checkpoint::load(flags.checkpoint), common.network().scope);
  check_against(model, flags);
  set_decoding(model, flags.decoding, common);
  const auto infer = [&]<class Model>(Model& chosen) {
    if constexpr (std::same_as<Model, Gnr>) {
      return answer(chosen, flags, common);
    } else {
      detail::require(flags.context.empty() && flags.glove.empty(),
                      "--context and --glove are for gnr models");
      Predictions output(flags, common, output_of(chosen));
      return predict(chosen, flags, common, output);
    }
  };
  return std::visit(infer, model);
}

}  // namespace millstream::command
