#include <csignal>
#include <set>

#include "flags/flag_kinds.hpp"
#include "flags/list_flags.hpp"
#include "flags/settings_file.hpp"
#include "launch.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/trainer/run_folder.hpp"
#include "training.hpp"

// A setting comes from the command line, or else from --config, the run that is resumed, the checkpoint of
// --init or the preset, in that order.
namespace millstream::command {
namespace {

constexpr const char* paddle_mlp = R"(
  out = "models"
  passes = 5
  shuffle = 8192
  optimizer = "momentum"
  learning-rate = 0.00078125
  l2 = 0.064
)";
constexpr const char* paddle_mlp_graph = R"(
  out = "models"
  passes = 1000
  shuffle = 8192
  test-period = 100
)";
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
constexpr const char* paddle_ctr = R"(
  batch-size = 10000
  learning-rate = 0.001
  test-period = 1000
  save-every = 1000
  as-published = true
)";
constexpr const char* paddle_gnr = R"(
  train = "data/featurized"
  out = "models"
  passes = 100
  batch-size = 40
  average = 0.5
  log-period = 1
  save-every = 100
  hidden = 300
  end-layers = 3
  dropout = 0.3
  score-dropout = 0.3
)";
constexpr const char* paddle_all = R"(
  schedule = "constant"
  keep = 0
)";

CLI::Option* option_named(CLI::App& app, std::string name) {
  if (CLI::Option* option = app.get_option_no_throw("--" + name)) return option;
  std::ranges::replace(name, '_', '-');
  return app.get_option_no_throw("--" + name);
}

/// Sets the options that have no value yet.
void fill_in(CLI::App& app, const std::vector<Setting>& settings) {
  std::set<const CLI::Option*> seen;
  for (const auto& [name, values, origin] : settings) {
    CLI::Option* option = name == "config" || name == "help" ? nullptr : option_named(app, name);
    if (option == nullptr) throw CLI::ValidationError(origin, fmt::format("there is no setting '{}'", name));
    if (!seen.insert(option).second)
      throw CLI::ValidationError(origin, fmt::format("'{}' is set twice", option->get_single_name()));
    try {
      if (option->count() > 0) continue;
      // A flag's other name, such as no-antialias, turns its value round.
      const bool is_flag = option->get_expected_min() == 0 && values.size() == 1;
      option->add_result(is_flag ? std::vector{option->get_flag_value(name, values[0])} : values)
          ->run_callback();
    } catch (const CLI::ParseError& error) {
      throw CLI::ValidationError(origin, error.what());
    }
  }
}

/// The settings that mean nothing given the others, and what each needs.
std::map<std::string, std::string> idle_settings(const CLI::App& app, const Training& flags) {
  std::map<std::string, std::string> idle;
  if (flags.optimizer != "momentum") idle["momentum"] = "--optimizer momentum";
  if (!flags.optimizer.starts_with("ada")) idle["epsilon"] = "--optimizer adam or adagrad";
  if (flags.schedule == "cosine" || flags.schedule == "constant")
    idle["schedule-a"] = idle["schedule-b"] = "--schedule poly, exp, discexp or linear";
  if (flags.average == 0) idle["average-window"] = "--average";
  if (flags.test.empty()) idle["test-period"] = "--test";
  if (const CLI::Option* words = app.get_option_no_throw("--words"); words != nullptr && words->count() == 0)
    idle["font"] = idle["scene"] = idle["words-weight"] = "--words";
  return idle;
}

/// Files count by their contents, not by their names.
bool decides_the_run(const std::string& name, const Training& flags) {
  static const std::set<std::string> others{
      "train",       "test",         "out",        "init",        "dict",
      "words",       "font",         "meta",       "preset",      "checkpoint-prefix",
      "device",      "threads",      "memory",     "cache",       "on-error",
      "max-skipped", "quarantine",   "log-period", "test-period", "stats-period",
      "save-every",  "save-minutes", "keep",       "image-root"};
  return name == "passes" ? flags.schedule == "cosine" : !others.contains(name);
}

/// Where the preset puts a run that has no --out. For ctr, that is the prefix of its checkpoints.
std::vector<Setting> preset_folder(const CLI::App& app, const std::vector<Setting>& preset) {
  if (app.count("--out") > 0) return {};
  const CLI::Option* prefix = app.get_option_no_throw("--checkpoint-prefix");
  if (prefix == nullptr) return {*std::ranges::find(preset, "out", &Setting::name)};
  const std::string name = prefix->count() > 0 ? prefix->results().back() : "ctr_models";
  return {{"out", {name}, "the preset"}, {"checkpoint-prefix", {name}, "the preset"}};
}

/// The run's own settings, as TOML. If its checkpoint was copied into a new folder, that holds the ones which
/// decide the run. Before the first checkpoint there is no run, unless nothing else says what to train on.
std::string settings_of_the_run(const CLI::App& app, const Training& flags) {
  const std::filesystem::path file = std::filesystem::path(flags.out) / "settings.toml";
  if (!has_begun(flags))
    return app.count("--train") == 0 && exists(file) ? detail::read_file(file, 1U << 20U) : "";
  std::map<std::string, std::string> decisive = RunFolder::settings(flags.out);
  if (const auto model = decisive.find("the model");
      model != decisive.end() && model->second != app.get_name())
    throw Error({flags.out}, {},
                fmt::format("the run's model is {}, and not {}", model->second, app.get_name()));
  if (exists(file)) return detail::read_file(file, 1U << 20U);
  std::string text;
  for (const auto& [name, value] : decisive) {
    if (!name.starts_with("the ")) text += setting_line(name, value, false);
  }
  return text;
}

void take_up_the_run(CLI::App& app, const Training& flags, const Common& common) {
  // The other ranks may be on machines that lack the folder.
  const std::string text = common.ranks.broadcast(common.leads() ? settings_of_the_run(app, flags) : "");
  std::vector<Setting> stored = parse_settings(text, flags.out + "/settings.toml");
  if (app.count("--on-error") > 0 && common.on_error == "fail")
    std::erase_if(stored, [](const Setting& setting) { return setting.name == "quarantine"; });
  fill_in(app, stored);
}

/// `inherited` gives the settings of the checkpoint that the run starts from, once that is known.
void settle(CLI::App& app, Training& flags, Common& common, const std::string& paddle,
            std::vector<Setting> (*inherited)(const Training&) = nullptr) {
  std::signal(SIGPIPE, SIG_IGN);  // Whoever reads the log may go away.
  join_ranks(common);
  const auto options_set = [&app] {
    return app.get_options([](CLI::Option* option) { return option->count() > 0; });
  };
  // A file's values for its own optimizer and schedule are no mistake if the command line picks others.
  const bool overrides = app.count("--optimizer") + app.count("--schedule") > 0;
  std::vector<CLI::Option*> given = options_set();
  if (!flags.config.empty())
    fill_in(app, parse_settings(detail::read_file(flags.config, 1U << 20U), flags.config));
  if (!overrides) given = options_set();
  const std::vector<Setting> preset = parse_settings(paddle + paddle_all, "the preset");
  if (!flags.preset.empty()) fill_in(app, preset_folder(app, preset));
  if (flags.resume && !flags.out.empty()) take_up_the_run(app, flags, common);
  if (inherited != nullptr) fill_in(app, inherited(flags));
  if (!flags.preset.empty()) fill_in(app, preset);

  static const std::set<std::string> no_settings{"help", "config",      "resume", "json", "use_gpu",
                                                 "task", "dump-config", "html",   "trace"};
  const std::map<std::string, std::string> idle = idle_settings(app, flags);
  if (!idle.contains("schedule-a") && app.count("--schedule-a") == 0)
    throw CLI::ValidationError(fmt::format("--schedule {} needs --schedule-a", flags.schedule));
  for (const CLI::Option* option : app.get_options()) {
    const std::string name = option->get_single_name();
    if (idle.contains(name) && std::ranges::count(given, option) > 0)
      throw CLI::ValidationError(fmt::format("--{} needs {}", name, idle.at(name)));
    const std::string value =
        option->count() > 0 ? fmt::to_string(fmt::join(option->results(), ",")) : option->get_default_str();
    if (value.empty() || idle.contains(name) || no_settings.contains(name)) continue;
    const std::string type = option->get_type_name();
    flags.settings_toml +=
        type == "PATH"
            ? setting_line(name, option->results())
            : setting_line(name, value, type == "N" || type == "X" || option->get_expected_min() == 0);
    if (decides_the_run(name, flags)) flags.decisive[name] = value;
  }
}

void add_optimization(CLI::App& app, Training& flags) {
  add_choice(app, "--optimizer", flags.optimizer, "The update rule", {"adam", "momentum", "adagrad", "sgd"});
  add_real(app, "--learning-rate", flags.learning_rate,
           "The rate at its peak; gradients are summed over the batch");
  add_real(app, "--momentum", flags.momentum, "For --optimizer momentum");
  add_real(app, "--epsilon", flags.epsilon, "0 is 1e-8 for adam, and 1e-6 for adagrad");
  add_real(app, "--l2", flags.l2, "How much of each weight is added to its gradient");
  add_real(app, "--clip", flags.clip, "The limit on each element of a gradient; 0 is none");
  add_choice(app, "--schedule", flags.schedule, "How the rate changes",
             {"cosine", "constant", "poly", "exp", "discexp", "linear"});
  add_real(app, "--schedule-a", flags.schedule_a, "For poly, exp, discexp and linear");
  add_real(app, "--schedule-b", flags.schedule_b, "Likewise");
  add_real(app, "--average", flags.average,
           "Test and save the mean weights of about this share of the run; 0 is off");
  add_number(app, "--average-window", flags.average_window,
             "The most updates in a window of that mean; 0 is a pass", whole(0));
}

void add_periods(CLI::App& app, Training& flags) {
  add_number(app, "--log-period", flags.log_period, "Batches per line of progress and of metrics.jsonl");
  add_number(app, "--test-period", flags.test_period,
             "Batches per test, besides the one after each pass; 0 is never", whole(0));
  add_number(app, "--save-every", flags.save_every,
             "Batches per checkpoint, besides the one after each pass; 0 is never", whole(0));
  add_real(app, "--save-minutes", flags.save_minutes, "The most minutes between checkpoints; 0 is no limit")
      ->check(CLI::Range(0.0, 1e6).description(""));
  add_number(app, "--stats-period", flags.stats_period, "Batches per report on each parameter; 0 is never",
             whole(0));
  add_number(app, "--keep", flags.keep, "Recent checkpoints to keep, besides the latest and the best",
             whole(0));
}

// The aliases are the flags of PaddlePaddle's programs.
constexpr const char* train_flag = "--train,--train_file_list_path,--train_data_path";

void add_training(CLI::App& app, Training& flags, Common& common) {
  add_path(app, "--test,--test_file_list_path,--test_data_path", flags.test, "FILE",
           "Data like that of --train, to score after each pass");
  add_output(app, "--out,--save_dir,--model_save_dir", flags.out, Output::folder, "The run's folder");
  app.add_flag("--resume", flags.resume,
               "Continue the run in that folder, if there is one, with its own settings");
  add_path(app, "--init", flags.init, "FILE", "Start from this checkpoint's weights");
  add_path(app, "--config", flags.config, "FILE", "A TOML file with values for these flags");
  add_preset(app, flags.preset);
  add_number(app, "--passes,--num_passes", flags.passes, "Passes over the training data");
  add_batch_size(app, flags.batch_size);
  add_shuffle(app, flags.shuffle);
  add_seed(app, common);
  add_device(app, common.device);
  add_input_flags(app, common);
  const auto use_gpu = [&app](bool wanted) {
    app.get_option("--device")->add_result(wanted ? "cuda" : "cpu")->run_callback();
  };
  app.add_option_function<bool>("--use_gpu", use_gpu, "True is --device cuda, and False is --device cpu");
  add_optimization(app, flags);
  add_periods(app, flags);
  add_profile_files(app, flags.profile);
}

void add_architecture(CLI::App& app, OcrArchitecture& network) {
  add_numbers(app, "--filters", network.filters, "Channels of each group of convolutions", whole(1, 4096));
  add_pooling(app, network.pooling, "Window after each group; by default 2x2 twice, then 1x2");
  add_number(app, "--convolutions", network.convolutions, "Convolutions per group", whole(1, 64));
  add_number(app, "--hidden", network.hidden, "Units of each GRU", whole(1, 8192));
}

std::vector<Setting> inherited_by_ocr(const Training& flags) {
  const std::optional<Ocr> start = model_to_fine_tune(flags);
  if (!start) return {};
  const auto& [image, network] = start->settings();
  std::vector<std::string> pooling;
  for (const auto [width, height] : network.windows()) pooling.push_back(fmt::format("{}x{}", width, height));
  const auto interpolation = std::ranges::find(interpolations(), image.interpolation,
                                               [](const auto& named) { return named.second; });
  return {{"image-shape", {fmt::format("{}x{}", image.width, image.height)}, flags.init},
          {"interpolation", {interpolation->first}, flags.init},
          {"antialias", {fmt::to_string(image.antialias)}, flags.init},
          {"filters", {fmt::to_string(fmt::join(network.filters, ","))}, flags.init},
          {"pooling", pooling, flags.init},
          {"convolutions", {fmt::to_string(network.convolutions)}, flags.init},
          {"hidden", {fmt::to_string(network.hidden)}, flags.init}};
}

}  // namespace

void describe(CLI::App& app, TrainOcr& flags, Common& common) {
  add_paths(
      app, train_flag, [&flags](const auto& lists) { flags.lists = lists; }, "Label lists to learn from");
  add_training(app, flags.training, common);
  add_path(app, "--dict,--label_dict_path", flags.dict, "FILE",
           "The dictionary; it is built and written here if absent");
  add_list_flags(app, common);
  add_image(app, flags.model.image);
  add_architecture(app, flags.model.architecture);
  add_augment(app, flags.augment);
  add_rendering(app, flags.rendering, "Mix in words that are rendered from this list, one a line");
  add_real(app, "--words-weight", flags.rendered_weight, "Rendered words for each listed image")
      ->check(CLI::Range(1e-3, 1e6).description(""));
  add_cache(app, common);
}

void describe(CLI::App& app, TrainMlp& flags, Common& common) {
  add_path(app, train_flag, flags.training.train, "FILE", "An IDX file of images, with its labels beside it");
  add_training(app, flags.training, common);
  add_numbers(app, "--hidden", flags.model.hidden, "Units of each hidden layer", whole(1, 16384));
  add_choice(app, "--task", flags.task, "dump_config only writes the topology, for PaddlePaddle",
             {"train", "dump_config"});
  add_output(app, "--dump-config", flags.topology, Output::topology, "Where it writes that")
      ->capture_default_str();
}

void describe(CLI::App& app, TrainCtr& flags, Common& common) {
  add_path(app, train_flag, flags.training.train, "FILE",
           "The lines to learn from, as 'prepare avazu' writes them");
  add_training(app, flags.training, common);
  add_path(app, "--meta,--data_meta_file", flags.meta, "FILE",
           "The dimensions; by default data.meta.txt beside those lines");
  add_model_type(app, flags.model_type);
  app.add_flag("--as-published", flags.as_published,
               "Put both scores through a ReLU, and start the wide weights at random")
      ->default_str("false");
  add_output(app, "--checkpoint-prefix,--model_output_prefix", flags.prefix, Output::folder,
             "For --preset paddle: how the checkpoints' names start");
}

void describe(CLI::App& app, TrainGnr& flags, Common& common) {
  add_path(app, train_flag, flags.training.train, "DIR",
           "The samples to learn from, as 'prepare squad' writes them");
  add_training(app, flags.training, common);
  add_number(app, "--hidden", flags.model.hidden, "Units of each LSTM, each way", whole(1, 4096));
  add_number(app, "--layers", flags.model.layers, "Layers over the question and the document", whole(1, 16));
  add_number(app, "--end-layers", flags.model.end_layers, "Layers that find an answer's end", whole(1, 16));
  add_number(app, "--beam", flags.model.beam, "Paths kept at each step of the search", whole(1, 4096));
  add_real(app, "--dropout", flags.model.dropout, "The share of each layer's inputs to drop");
  add_real(app, "--score-dropout", flags.model.score_dropout, "The same for the states that are scored");
  app.add_flag("--capitals", flags.model.capitals,
               "Flag the words that start with one; for vectors that are all in lower case")
      ->default_str("false");
}

void settle(CLI::App& app, TrainGnr& flags, Common& common) {
  settle(app, flags.training, common, paddle_gnr);
}
void settle(CLI::App& app, TrainOcr& flags, Common& common) {
  settle(app, flags.training, common, paddle_ocr, inherited_by_ocr);
}
void settle(CLI::App& app, TrainMlp& flags, Common& common) {
  if (app.count("--dump-config") > 0 && flags.task != "dump_config")
    throw CLI::ValidationError("--dump-config needs --task dump_config");
  settle(app, flags.training, common, flags.model.graph ? paddle_mlp_graph : paddle_mlp);
}
void settle(CLI::App& app, TrainCtr& flags, Common& common) {
  settle(app, flags.training, common, paddle_ctr);
}

}  // namespace millstream::command
