#include <fmt/format.h>

#include "millstream/command/job.hpp"
#include "millstream/command/log.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/readers/bidi.hpp"
#include "millstream/tasks/model_kind.hpp"
#include "millstream/trainer/run_folder.hpp"
#include "ocr.hpp"
#include "sample.hpp"
#include "training_data.hpp"

namespace millstream::command {
namespace {

constexpr const char* paddle_ocr = R"(
  out = "models"
  batch-size = 10
  shuffle = 1000
  optimizer = "momentum"
  momentum = 0
  interpolation = "cubic"
  antialias = false
  pooling = ["2x2", "2x2", "2x2", "2x2"]
)";

constexpr PaddleWording paddle_ocr_wording{
    .batch = "Pass {p}, batch {b}, Samples {samples}, Cost {cost:.6f}, Eval {metrics}",
    .label = "{p:05}_batch_{b}",
    .end_label = "{p:05}"};

/// The recogniser that --init names, if it names one of ours.
std::optional<Ocr> model_to_fine_tune(const Training& flags) {
  const std::optional<Checkpoint> start = starting_checkpoint(flags);
  if (!start || model_kind(*start) != "ocr") return std::nullopt;
  return Ocr::load(*start);
}

std::vector<Setting> inherited_by_ocr(Flags& flags, const Training& training) {
  const std::optional<Ocr> start = model_to_fine_tune(training);
  if (!start) return {};
  const ResizeOptions& image = start->settings().image;
  std::vector<Setting> settings = settings_of(start->settings().architecture, training.init);
  settings.push_back({"interpolation", {flag_value_of(image.interpolation)}, training.init});
  settings.push_back({"antialias", {fmt::to_string(image.antialias)}, training.init});
  if (flags["--image-shape"].given() || flags["--image-height"].given()) return settings;
  settings.push_back(
      start->keeps_aspect()
          ? Setting{"image-height", {fmt::to_string(image.height)}, training.init}
          : Setting{"image-shape", {fmt::format("{}x{}", image.width, image.height)}, training.init});
  return settings;
}

void choose_open_flags(Flags& flags, TrainOcr& own) {
  expect_data_and_folder(own.training);
  if (own.training.as_paddle() && !flags["--image-height"].given())
    flags.fill_in({{"image-shape", {"173x46"}, "the preset"}});
  const bool stretches = flags["--image-shape"].given();
  detail::require(!stretches || !own.for_signs(),
                  "--preset signs keeps the aspect, so it takes no --image-shape");
  if (!stretches) choose_for_lines(flags, own);
  detail::require(!own.imitate || own.rendering.words.empty(), "give either --words or --imitate");
  own.bidi_is_given = flags["--bidi"].given();
  if (!stretches || own.imitate) flags["--scene"].idle_without("");
  if (!own.imitate) return;
  for (const char* name : {"--font", "--words-weight"}) flags[name].idle_without("");
}

/// Whether right-to-left labels are in the order in which they are typed. A run keeps the answer it began
/// with.
bool labels_are_as_typed(const TrainOcr& flags, const LabelDictionary& dictionary,
                         const std::optional<Ocr>& start, const Common& common) {
  if (flags.bidi_is_given) return flags.model.bidi;
  if (!has_right_to_left(dictionary.text())) return true;
  if (start && has_right_to_left(start->dictionary().text())) return start->settings().bidi;
  const auto decide = [&] {
    if (has_begun(flags.training)) return Ocr::load(RunFolder::latest(flags.training.out)).settings().bidi;
    return !flags.sample(common).is_in_display_order();
  };
  return common.ranks.broadcast(common.leads() && decide() ? "typed" : "") == "typed";
}

void tell_of_the_model(const Ocr& ocr, bool built) {
  log(fmt::format("{} a dictionary of {} entries. {}", built ? "Built" : "Loaded", ocr.dictionary().size(),
                  ocr.keeps_aspect() ? "Images keep their aspect."
                                     : fmt::format("Each image gives {} frames.", ocr.frames())));
  if (!has_right_to_left(ocr.dictionary().text())) return;
  log(ocr.settings().bidi ? "Right-to-left labels are taken in the order in which they are typed; --no-bidi "
                            "takes them as they show."
                          : "Right-to-left labels are taken as they show, from the left; --bidi takes them "
                            "as they are typed.");
}

Metrics as_paddle_names_them(const Ocr::Prediction& prediction, std::string_view label, Origin /*origin*/) {
  Metrics metrics;
  for (const auto& [name, value] : edit_scores(prediction.text, label).values())
    metrics.add(fmt::format("__ctc_error_evaluator_0__.{}", name), value);
  return metrics;
}

Report run(const TrainOcr& flags, const Common& common) {
  const Training& training = flags.training;
  const OcrTrainingData data(flags, common);
  const auto testing =
      training.test.empty() ? std::nullopt : std::make_optional<SurveyedList>(training.test, common);

  const std::optional<Ocr> start = model_to_fine_tune(training);
  const bool building = flags.dict.empty() || detail::kind_of(flags.dict) == FileKind::absent;
  const auto make_dictionary = [&] {
    if (!building) return LabelDictionary::load(flags.dict);
    return start ? start->dictionary().extended(data.symbols())
                 : LabelDictionary(data.symbols(), {.rules = {.fold_case = flags.for_signs()}});
  };
  const LabelDictionary dictionary = LabelDictionary::parse(
      common.ranks.broadcast(common.leads() ? make_dictionary().text() : ""), "the dictionary");
  Ocr ocr(
      dictionary,
      {flags.model.image, flags.model.architecture, labels_are_as_typed(flags, dictionary, start, common)},
      common.network());

  Job job = job_for(ocr, data.batches(ocr, common));
  if (training.as_paddle()) job.evaluator = ocr.evaluator(as_paddle_names_them);
  if (testing)
    survey(job.test.emplace(ocr.batches(testing->words, training.batch_size)), training.test, common);
  job.samples = data.count();
  job.score = "accuracy";
  job.uneven_passes = ocr.keeps_aspect();
  job.starts_at_chance = !ocr.keeps_aspect();  // The cost of a batch grows with its width.
  job.depends_on = {{"the dictionary", ocr.dictionary().text()}};
  job.left_out_warning = [&ocr](const Scores& scores) { return left_out_warning(scores, ocr); };
  if (start) job.start.emplace(start->with_dictionary(ocr.dictionary()).network());
  job.misfit_hint =
      start
          ? "leave out the flags that size the network, and they are taken from the checkpoint"
          : "the network's sizes and the dictionary must be those of the checkpoint. PaddlePaddle's own OCR "
            "files never fit: that program takes the image's rows for its columns, and so has frames of 1408 "
            "features in place of 384";
  job.announce = [&](const Trainer&) {
    if (building && !flags.dict.empty()) ocr.dictionary().save(flags.dict);
    log_lines(flags.choices);
    tell_of_the_model(ocr, building);
    if (!building) warn_of_idle_entries(flags.dict, ocr.dictionary());
    data.warn_of_unknown_symbols(ocr.dictionary());
    if (testing) testing->warn_of_unknown_symbols(ocr.dictionary());
  };
  return train(job, training, common);
}

void describe_shared_flags_for_ocr(Flags& flags) {
  flags["--preset"].under("").help(
      "Takes a set of settings, which other flags override. The preset signs is for English words in "
      "photographs. It renders an English word list in about 200 fonts, trains a larger network for longer "
      "with a dictionary that folds case, and names any Debian packages that it lacks. The preset paddle "
      "gives the settings, log lines and checkpoint names of PaddlePaddle's program.");
  flags["--init"].more_help(
      "The image size, the network and the order of right-to-left labels are the checkpoint's, unless flags "
      "say otherwise. Its dictionary is extended by the new symbols, or replaced by --dict, and the model "
      "keeps what it has learnt of each symbol that it had.");
  flags["--passes"].default_help(
      "By default, it is chosen so that the run sees about two billion pixels. With --image-shape, the "
      "default is 10.");
  flags["--batch-size"].default_help(
      "The default is 16 for lines and 32 for words, or 16 with --image-shape.");
  flags["--learning-rate"].default_help(
      "The default is 0.003, or 0.001 with --image-shape, --init or another optimizer than adam.");
}

void add_training_images(Flags& flags, OcrSettings& model) {
  flags.list_under("Images and labels");
  add_image(flags, model.image);
  flags["--image-shape"].shown_default("").help(
      "Stretches every image to this width and height, such as 128x32. Nothing is then chosen from the "
      "data.");
  add_image_height(flags, model.image);
  flags["--image-height"].default_help("The default is 32, or 48 or 64 for a crowded script.");
  // A flag that shows no default is stored with a run only if it is set.
  flags
      .toggle("--bidi,!--no-bidi", model.bidi,
              "Takes right-to-left labels to be in the order in which they are typed, and not as they show "
              "from the left.")
      .shown_default("")
      .default_help(
          "It is on by default, unless a hundred or more images show that their labels start at the left.");
}

void add_ocr_network(Flags& flags, OcrArchitecture& network) {
  flags.list_under("The network");
  flags.numbers("--filters", network.filters, "Sets the number of channels in each group of convolutions.",
                {1, 4096});
  add_pooling(flags, network.pooling);
  flags.number("--convolutions", network.convolutions, "Sets the number of convolutions in each group.",
               {1, 64});
  flags.number("--hidden", network.hidden, "Sets the number of units in each GRU.", {1, 8192});
  flags.toggle("--residual,!--no-residual", network.residual, "Adds shortcuts around the layers.")
      .shown_default("");
  const auto chosen_or = [&flags](const char* name, const std::string& fixed) {
    flags[name].default_help(
        fmt::format("By default, it is chosen from the data. If --image-shape, --filters, --pooling or "
                    "--convolutions is given, the default is {}.",
                    fixed));
  };
  for (const char* name : {"--filters", "--convolutions", "--hidden"})
    chosen_or(name, flags[name].shown_default());
  chosen_or("--pooling", "2x2 twice and then 1x2");
  chosen_or("--residual", "off");
}

void add_further_samples(Flags& flags, TrainOcr& own) {
  flags.list_under("Augmentation and rendered text");
  add_augment(flags, own.augment);
  flags["--augment"].default_help("It is on by default, except with --image-shape.");
  flags
      .toggle("--imitate,!--no-imitate", own.imitate,
              "Mixes in rendered text that is spliced from the labels, with other digits. If the labels have "
              "only one case, the text is drawn in any case.")
      .shown_default("")
      .default_help("It is on by default for a small list, except with --words or --image-shape.");
  add_rendering(flags, own.rendering,
                "Names a list of words, one a line, to render and mix in instead of imitations. Each pass "
                "gets new images, and a dictionary that is built includes the words' symbols.");
  flags["--font"].default_help(
      "The default is up to 300 installed fonts that can draw the labels, or the DejaVu fonts with --words "
      "or --image-shape. More fonts give a better model.");
  flags["--scene"]
      .more_help("Without --image-shape, it also makes the augmentation stronger.")
      .default_help(
          "It is on by default if over an eighth of the images have light text on a dark ground, except with "
          "--image-shape.");
  flags
      .real("--words-weight", own.rendered_weight,
            "Sets the number of rendered images for each listed image.")
      .within(1e-3, 1e6)
      .default_help(
          "By default, it is up to 14, by the size of the lists. With --image-shape, the default is 1.");
  for (const char* name : {"--font", "--scene", "--words-weight"}) flags[name].idle_without("--words");
}

}  // namespace

Action declare_train_ocr(Flags& flags) {
  auto& own = flags.keep<TrainOcr>();
  own.training = {
      .batch_size = 16,
      .log_period = 50,
      .paddle = {paddle_ocr, paddle_ocr_wording},
      .inherited = [&flags](const Training& training) { return inherited_by_ocr(flags, training); },
      .presets = {"paddle", "signs"},
      .choose = [&flags, &own] { choose_open_flags(flags, own); }};
  const auto set_lists = [&own](const Words& lists) {
    own.lists = lists;
    own.training.train = lists.at(0);
  };
  flags.describe(
      "The command looks at up to 1,000 images and 20,000 labels, and chooses the settings that your flags "
      "leave open. It prints its choices as flags, and keeps them in the run's `settings.toml`. With "
      "--image-shape, nothing is chosen from the data, and by default there is no augmentation and no "
      "rendered text. The best checkpoint is the one with the highest `accuracy`.");
  flags.add_example("--train train/labels.txt --test test/labels.txt --out run");
  flags.paths(
      train_flag, set_lists,
      "Names one or more label lists, which have a line for each image with its path and its text. A pass "
      "reads each list once, mixed with the others, so a list that is named twice counts twice.");
  add_training(flags, own.training);
  describe_shared_flags_for_ocr(flags);
  flags.path("--dict,--label_dict_path", own.dict, "FILE",
             "Names the dictionary. If the file does not exist, the dictionary is built from the labels and "
             "written there. A checkpoint always holds its own copy.");
  add_list_flags(flags);
  add_training_images(flags, own.model);
  add_ocr_network(flags, own.model.architecture);
  add_further_samples(flags, own);
  add_cache(flags);
  return [&own](const Common& common) { return run(own, common); };
}

}  // namespace millstream::command
