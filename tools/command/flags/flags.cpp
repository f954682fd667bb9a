#include "flags.hpp"

#include <stdexcept>

#include "flag_kinds.hpp"
#include "list_flags.hpp"

namespace millstream::command {
namespace {

void add_decoding(CLI::App& app, Decoding& flags) {
  CLI::Option* beam = add_number(app, "--beam", flags.beam,
                                 "For ocr: texts to keep in the search; 1 is greedy", whole(1, 1000))
                          ->default_str("1");
  add_path(app, "--lexicon", flags.lexicon, "FILE", "For ocr: read only these words, one a line")
      ->excludes(beam);
}

void describe(CLI::App& app, Demo& flags, Common& common) {
  add_device(app, common.device);
  add_output(app, "--out", flags.out, Output::folder, "Keep the checkpoint here");
  add_fonts(app, flags.fonts);
  add_seed(app, common);
}

void describe(CLI::App& app, Profiling& flags) {
  add_real(app, "--seconds", flags.seconds, "How long to read, pass after pass; 0 is no limit")
      ->check(CLI::Range(0.0, 1e6));
  add_real(app, "--step-ms", flags.step_ms, "Sleep this long after each batch, in place of a trainer")
      ->check(CLI::Range(0.0, 1e6));
  add_numbers(app, "--threads", flags.threads,
              "Threads, or several numbers to try in turn; 0 is one per core", whole(0, 1024));
  app.get_option("--threads")->allow_extra_args(false);
  add_profile_files(app, flags.files);
}

/// Completes the flags of `profile`.
void settle(const CLI::App& app, Reading& flags, Common& common) {
  if (!flags.profiling) return;
  Profiling& profiling = *flags.profiling;
  if (app.count("--passes") > 0) {
    if (app.count("--seconds") == 0) profiling.seconds = 0;
  } else if (profiling.seconds > 0) {
    flags.passes = UINT64_MAX;
  }
  std::ranges::replace(profiling.threads, 0, available_cores());
  common.threads = std::ranges::max(profiling.threads);
  const auto inputs = app.get_options([](const CLI::Option* option) { return option->get_positional(); });
  profiling.input = fmt::to_string(fmt::join(inputs.front()->results(), " "));
}

void describe(CLI::App& app, Reading& flags, Common& common, bool has_images = true) {
  add_batch_size(app, flags.batch_size);
  add_shuffle(app, flags.shuffle);
  add_device(app, flags.device);
  add_seed(app, common);
  add_number(app, "--pass", flags.pass, "Number of the first pass", whole(0));
  CLI::Option* passes = add_number(app, "--passes", flags.passes, "Passes to read");
  add_number(app, "--max-batches", flags.max_batches, "Stop after this many");
  add_input_flags(app, common);
  if (flags.profiling) {
    passes->description("Passes to read, in place of --seconds")->default_str("");
    return describe(app, *flags.profiling);
  }
  add_output(app, "--position", flags.position, Output::position,
             "Save the place here after each batch; if it exists, resume from it");
  add_output(app, "--npy", flags.npy, Output::folder,
             "Write each column of each batch here, and sources.txt");
  if (!has_images) return;
  add_output(app, "--sheet", flags.sheet, Output::sheet, "Draw the first 64 samples, with their labels");
  add_path(app, "--font", flags.font, "FILE", "For those labels; by default DejaVu Sans");
}

void describe(CLI::App& app, ReadOcr& flags, Common& common) {
  add_path(app, "list", flags.list, "FILE", "A label list")->required();
  add_path(app, "--dict", flags.dict, "FILE", "The dictionary; by default it is built from the list");
  add_list_flags(app, common);
  add_image(app, flags.image);
  add_augment(app, flags.augment);
  describe(app, flags.reading, common);
  add_cache(app, common);
}

void describe(CLI::App& app, ReadImages& flags, Common& common) {
  static const std::map<std::string, Fit> fits{
      {"stretch", Fit::stretch}, {"center", Fit::center}, {"start", Fit::start}};
  app.add_option("inputs", flags.inputs, "Image files, folders or patterns, or WebDataset tar shards")
      ->type_name("PATH")
      ->required();
  add_image(app, flags.image);
  CLI::Option* shape = app.get_option("--image-shape")->default_str("as stored");
  app.get_option("--interpolation")->needs(shape);
  app.get_option("--antialias")->needs(shape);
  CLI::Option* augment =
      app.add_flag("--augment", flags.augment, "Random resized crops and flips")->needs(shape);
  app.add_option_function<std::string>(
         "--fit", [&flags](const std::string& name) { flags.image.fit = fits.at(name); },
         "center and start keep the aspect, and pad with black")
      ->check(CLI::IsMember(fits))
      ->default_str("stretch")
      ->needs(shape)
      ->excludes(augment);
  app.add_flag("--exact", flags.exact, "Decode JPEGs whole, also when a region or a smaller scale would do");
  describe(app, flags.reading, common);
  add_cache(app, common);
}

void describe(CLI::App& app, ReadMnist& flags, Common& common) {
  add_path(app, "images", flags.images, "FILE", "An IDX file of images, with its labels beside it")
      ->required();
  describe(app, flags.reading, common);
}

void describe(CLI::App& app, ReadCtr& flags, Common& common) {
  add_path(app, "lines", flags.lines, "FILE", "Lines as 'prepare avazu' writes them")->required();
  add_path(app, "--meta", flags.meta, "FILE", "The dimensions; by default data.meta.txt beside the lines");
  describe(app, flags.reading, common, false);
}

void describe(CLI::App& app, ReadGnr& flags, Common& common) {
  add_path(app, "samples", flags.samples, "DIR", "Samples as 'prepare squad' writes them")->required();
  describe(app, flags.reading, common, false);
}

void describe(CLI::App& app, PrepareSquad& flags, Common& common) {
  add_path(app, "--train", flags.files.train, "FILE", "Questions in SQuAD's layout, plain or gzip");
  add_path(app, "--dev", flags.files.dev, "FILE", "Those to test on");
  add_path(app, "--datadir", flags.folder, "DIR",
           "In place of those two, a folder with train.json and dev.json")
      ->excludes("--train", "--dev");
  add_path(app, "--glove,--glove-path", flags.files.glove, "FILE", "Word vectors as text, plain or gzip")
      ->required();
  add_output(app, "--out,--outdir", flags.out, Output::folder,
             "Where the samples, the vocabulary and its vectors go")
      ->required();
  add_number(app, "--spare-words", flags.options.spare_words,
             "GloVe's leading words to keep for texts that are yet to come", whole(0));
  add_input_flags(app, common);
}

void add_glove(CLI::App& app, std::string& glove) {
  add_path(app, "--glove", glove, "FILE", "For gnr: look here for the words that the checkpoint lacks");
}

void describe(CLI::App& app, Synth& flags, Common& common) {
  add_output(app, "--out", flags.out, Output::folder, "Where labels.txt and the images go")->required();
  RenderOptions& look = flags.rendering.look;
  add_number(app, "--count", look.count, "Words to render");
  add_rendering(app, flags.rendering, "Words to pick from, one a line; by default they are random strings");
  add_path(app, "--encoding", common.list.encoding, "NAME", "Of the words; by default UTF-8")
      ->needs("--words");
  app.add_option("--alphabet", look.alphabet, "Symbols of the random strings")
      ->capture_default_str()
      ->excludes("--words");
  add_number(app, "--min-length", look.min_length, "Symbols in the shortest")->excludes("--words");
  add_number(app, "--max-length", look.max_length, "Symbols in the longest")->excludes("--words");
  add_seed(app, common);
}

void describe(CLI::App& app, PrepareAvazu& flags, Common& common) {
  add_path(app, "csv,--data_path", flags.csv, "FILE", "Avazu's training file, plain or gzip")->required();
  add_output(app, "--out,--output_dir", flags.out, Output::folder,
             "Where the sets, their dimensions and the encoder go")
      ->required();
  add_number(app, "--test-rows,--test-set-size,--test_set_size", flags.options.test_rows,
             "Leading rows to test on", whole(0, INT64_MAX));
  add_number(app, "--train-rows,--train-size,--train_size", flags.options.train_rows,
             "Rows after those to train on", whole(1, INT64_MAX))
      ->default_str("all");
  add_number(app, "--encoder-rows,--num-lines-to-detect,--num_lines_to_detect", flags.options.encoder.rows,
             "Leading rows to find the categories in");
  add_preset(app, flags.preset);
  add_input_flags(app, common);
}

void describe(CLI::App& app, Eval& flags, Common& common) {
  add_device(app, common.device);
  add_path(app, "checkpoint", flags.checkpoint, "FILE", "A trained model")->required();
  add_path(app, "input", flags.input, "PATH",
           "Labelled data, as for train; also an Avazu CSV, or a SQuAD file")
      ->required();
  add_batch_size(app, flags.batch_size)->default_str("32 for ocr and gnr, or else 1000");
  add_decoding(app, flags.decoding);
  add_number(app, "--mistakes", flags.mistakes, "For ocr: list this many of the worst", whole(0));
  add_list_flags(app, common);
  add_glove(app, flags.glove);
  add_input_flags(app, common);
}

void describe(CLI::App& app, Infer& flags, Common& common) {
  add_device(app, common.device);
  add_path(app, "checkpoint,--model_path,--model_gz_path", flags.checkpoint, "FILE", "A trained model")
      ->required();
  add_path(app, "input,--infer_file_list_path,--data_path,--data_dir", flags.input, "PATH",
           "What eval takes, with or without labels; an image, or a folder of them");
  CLI::Option* context =
      add_path(app, "--context", flags.context, "FILE", "For gnr, in place of that: a text")
          ->excludes("input");
  context->needs(app.add_option("--question", flags.question, "What to ask of that text")->needs(context));
  add_number(app, "--top", flags.top, "Answers to print")->needs(context);
  add_glove(app, flags.glove);
  add_output(app, "--out,--prediction_output_path", flags.out, Output::predictions, "Write the lines here");
  add_batch_size(app, flags.batch_size)->default_str("32 for ocr and gnr, or else 1000");
  add_decoding(app, flags.decoding);
  add_preset(app, flags.preset);
  add_list_flags(app, common);
  app.add_option_function<bool>(
      "--use_gpu", [&common](bool wanted) { common.device = wanted ? "cuda" : "cpu"; },
      "True is --device cuda, and False is --device cpu");
  add_input_flags(app, common);

  CLI::App& checked = *app.add_option_group("Only checked against the checkpoint");
  const auto set_shape = [&flags](const std::string& text) {
    flags.image_shape = parse_size("--image-shape", text);
  };
  checked.add_option_function<std::string>("--image-shape,--image_shape", set_shape)->type_name("WxH");
  add_path(checked, "--dict,--label_dict_path", flags.dict, "FILE", "");
  add_path(checked, "--meta,--data_meta_path", flags.meta, "FILE", "");
  add_model_type(checked, flags.model_type);
}

void describe(CLI::App& app, Inspect& flags, Common& /*common*/) {
  add_path(app, "checkpoint", flags.checkpoint, "FILE", "Ours or PaddlePaddle's")->required();
  add_output(app, "--topology,--dump-config", flags.topology, Output::topology,
             "Write the layers and operators that predict here");
  add_choice(app, "--format", flags.format, "Of the topology; paddle is binary, and for the MLPs",
             {"json", "paddle"});
  app.get_option("--format")->needs("--topology");
  add_output(app, "--matrices", flags.matrices, Output::folder,
             "Write each parameter's values here, as text");
}

void describe(CLI::App& app, Doctor& /*flags*/, Common& common) { add_device(app, common.device); }

template <class Flags>
void add_command(CLI::App& parent, const char* name, const char* help, Invocation& invocation,
                 Flags defaults = {}) {
  CLI::App& app = *parent.add_subcommand(name, help);
  const auto flags = std::make_shared<Flags>(std::move(defaults));
  describe(app, *flags, invocation.common);
  if (app.get_option_no_throw("--threads") == nullptr) {
    add_number(app, "--threads,--trainer_count", invocation.common.threads,
               "Threads; 0 is one per available core", whole(0, 1024));
  }
  app.add_flag("--json", invocation.common.json, "Print the result as one JSON object");
  app.callback([&, flags] {
    if constexpr (requires { flags->training; }) settle(app, *flags, invocation.common);
    if constexpr (requires { flags->reading; }) settle(app, flags->reading, invocation.common);
    guard_outputs(app);
    invocation.common.has_cache_flag = app.get_option_no_throw("--cache") != nullptr;
    invocation.command = *flags;
  });
}

void add_readers(CLI::App& parent, const Reading& reading, Invocation& invocation) {
  add_command(parent, "ocr", "Word images from a label list", invocation, ReadOcr{.reading = reading});
  add_command(parent, "images", "Pictures from files, folders or tar shards", invocation,
              ReadImages{.reading = reading});
  add_command(parent, "mnist", "Labelled images from IDX files", invocation, ReadMnist{.reading = reading});
  add_command(parent, "ctr", "Click-through samples", invocation, ReadCtr{.reading = reading});
  add_command(parent, "gnr", "Questions and their contexts", invocation, ReadGnr{.reading = reading});
}

}  // namespace

bool parse_flags(int argc, const char* const* argv, Invocation& invocation) {
  CLI::App app("Fast, exactly repeatable input pipelines, and a trainer that runs on them.", "millstream");
  app.set_version_flag("--version", "millstream " MILLSTREAM_VERSION);
  app.require_subcommand(0, 1);
  add_command<Demo>(app, "demo", "Render words, train on them, and read new ones", invocation);
  add_command<Dict>(app, "dict", "Build or extend a label dictionary", invocation);
  add_command<Check>(app, "check", "Audit label lists and their images before training", invocation);
  add_readers(*app.add_subcommand("read", "Run a reader"), {}, invocation);
  add_readers(*app.add_subcommand("profile", "Measure a reader, and name its bottleneck"),
              {.profiling = Profiling()}, invocation);
  add_command<Synth>(app, "synth", "Render labelled word images", invocation);
  CLI::App& prepare = *app.add_subcommand("prepare", "Turn raw data into training files");
  add_command<PrepareAvazu>(prepare, "avazu", "Avazu's CSV, for ctr", invocation);
  add_command<PrepareSquad>(prepare, "squad", "SQuAD's questions and GloVe's vectors, for gnr", invocation);
  CLI::App& train = *app.add_subcommand("train", "Train a model");
  add_command<TrainOcr>(train, "ocr", "The word recogniser", invocation);
  add_command<TrainMlp>(train, "mlp", "A classifier of MNIST's images", invocation);
  add_command(train, "mlp-graph", "The same from single operators, which it prints", invocation,
              TrainMlp::graph());
  add_command<TrainCtr>(train, "ctr", "The click-through model", invocation);
  add_command<TrainGnr>(train, "gnr", "The Globally Normalized Reader, which answers questions", invocation);
  add_command<Eval>(app, "eval", "Score a model on labelled data", invocation);
  add_command<Infer>(app, "infer", "Predict with a model", invocation);
  add_command<Inspect>(app, "inspect", "List what a checkpoint holds", invocation);
  add_command<Doctor>(app, "doctor", "Report the build and the hardware, and check a GPU against the CPU",
                      invocation);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(error.what());
  }

  const CLI::App* chosen = &app;
  while (!chosen->get_subcommands().empty()) chosen = chosen->get_subcommands().front();
  std::vector<std::string> choices;
  for (const CLI::App* choice : chosen->get_subcommands({})) {
    if (!choice->get_name().empty()) choices.push_back(choice->get_name());
  }
  if (choices.empty()) return true;
  throw std::invalid_argument(
      fmt::format("'{}' must be followed by one of: {}", chosen->get_name(), fmt::join(choices, ", ")));
}

}  // namespace millstream::command
