#include "flags.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <map>
#include <stdexcept>

namespace millstream::command {
namespace {

/// Plain decimal digits only. CLI11 would read 010 as octal, and -1 as a huge size.
std::optional<std::uint64_t> to_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  return failure == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

CLI::Validator whole(std::uint64_t least, std::uint64_t most = std::numeric_limits<int>::max()) {
  const auto check = [=](std::string& text) {
    const auto number = to_number(text);
    if (!number || *number < least || *number > most) {
      return fmt::format("'{}' is not a whole number from {} to {}", text, least, most);
    }
    text = std::to_string(*number);
    return std::string();
  };
  return {check, ""};
}

template <class T>
CLI::Option* add_number(CLI::App& app, const char* flag, T& value, const char* help,
                        const CLI::Validator& range = whole(1)) {
  return app.add_option(flag, value, help)->transform(range)->type_name("N")->capture_default_str();
}

CLI::Option* add_path(CLI::App& app, const char* flag, std::string& path, const char* kind,
                      const char* help) {
  const auto named = [](const std::string& text) { return text.empty() ? "the name is empty" : ""; };
  return app.add_option(flag, path, help)->type_name(kind)->check(named);
}

ops::Window parse_size(const char* flag, std::string_view text) {
  constexpr std::uint64_t most = 16384;
  const std::size_t cross = text.find('x');
  const std::uint64_t width = to_number(text.substr(0, cross)).value_or(0);
  const std::uint64_t height =
      cross == std::string_view::npos ? 0 : to_number(text.substr(cross + 1)).value_or(0);
  if (std::min(width, height) == 0 || std::max(width, height) > most) {
    throw CLI::ValidationError(flag, fmt::format("'{}' is not WIDTHxHEIGHT, each from 1 to {}", text, most));
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

void add_seed(CLI::App& app, Common& common) {
  add_number(app, "--seed", common.seed, "Decides every random choice", whole(0, UINT64_MAX));
}

void add_device(CLI::App& app, std::string& device) {
  app.add_option("--device", device, "Where the work runs; auto is a GPU if one can be used")
      ->check(CLI::IsMember({"auto", "cpu", "cuda"}))
      ->capture_default_str();
}

void add_batch_size(CLI::App& app, std::size_t& size) {
  add_number(app, "--batch-size", size, "Samples per batch", whole(1, 1U << 20U));
}

void add_shuffle(CLI::App& app, std::size_t& size) {
  const auto set = [&size](const std::string& text) {
    const auto number = text == "all" ? shuffle_all : to_number(text);
    if (!number)
      throw CLI::ValidationError("--shuffle", fmt::format("'{}' is neither a whole number nor 'all'", text));
    size = std::max<std::size_t>(*number, 1);
  };
  app.add_option_function<std::string>("--shuffle", set, "Size of the shuffle buffer; 0 is off")
      ->type_name("N|all")
      ->default_str(size == shuffle_all ? "all" : "0");
}

/// For every command that runs a reader over the user's data.
void add_input_flags(CLI::App& app, Common& common) {
  app.add_option(
         "--memory", common.memory,
         "Limit on queues, shuffle buffers and caches, such as 512M; by default half of the machine's")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check([](const std::string& bytes) {
        return to_number(bytes).value_or(0) < 1U << 20U ? "the least is 1M" : "";
      })
      ->type_name("SIZE");
  app.add_option("--on-error", common.on_error, "What a bad sample does")
      ->check(CLI::IsMember({"fail", "skip"}))
      ->capture_default_str();
  app.add_option("--max-skipped", common.max_skipped, "The share of a pass that may be skipped")
      ->check(CLI::Range(0.0, 1.0).description(""))
      ->type_name("X")
      ->capture_default_str();
  add_path(app, "--quarantine", common.quarantine, "FILE",
           "List the skipped samples here, instead of warning of each");
}

void add_cache(CLI::App& app, Common& common) {
  const auto set = [&common](const std::string& place) {
    if (place.empty()) throw CLI::ValidationError("--cache", "the name is empty");
    common.cache = place == "memory" ? "" : place;
  };
  app.add_option_function<std::string>("--cache", set, "Keep decoded images for later passes")
      ->type_name("memory|DIR");
}

void add_image(CLI::App& app, ResizeOptions& image) {
  static const std::map<std::string, Interpolation> filters{
      {"linear", Interpolation::linear}, {"cubic", Interpolation::cubic}, {"area", Interpolation::area}};
  const auto set_shape = [&image](const std::string& text) {
    const auto [width, height] = parse_size("--image-shape", text);
    image.width = width;
    image.height = height;
  };
  const auto set_filter = [&image](const std::string& name) { image.interpolation = filters.at(name); };
  app.add_option_function<std::string>("--image-shape", set_shape, "Size that images are stretched to")
      ->type_name("WxH")
      ->default_str(fmt::format("{}x{}", image.width, image.height));
  app.add_option_function<std::string>("--interpolation", set_filter, "How images are stretched")
      ->check(CLI::IsMember(filters))
      ->default_str("linear");
}

void add_architecture(CLI::App& app, OcrArchitecture& network) {
  const auto set_pooling = [&network](const std::vector<std::string>& windows) {
    for (const std::string& window : windows) network.pooling.push_back(parse_size("--pooling", window));
  };
  add_number(app, "--filters", network.filters, "Channels of each group of convolutions", whole(1, 4096))
      ->delimiter(',');
  app.add_option_function<std::vector<std::string>>("--pooling", set_pooling,
                                                    "Window after each group; by default 2x2 twice, then 1x2")
      ->type_name("WxH")
      ->delimiter(',');
  add_number(app, "--convolutions", network.convolutions, "Convolutions per group", whole(1, 64));
  add_number(app, "--hidden", network.hidden, "Units of each GRU", whole(1, 8192));
}

void add_fonts(CLI::App& app, std::vector<std::filesystem::path>& fonts) {
  const auto set = [&fonts](const std::vector<std::string>& paths) {
    fonts.assign(paths.begin(), paths.end());
  };
  app.add_option_function<std::vector<std::string>>("--font", set,
                                                    "Fonts; by default DejaVu Sans, Serif and Sans Mono")
      ->type_name("FILE");
}

void describe(CLI::App& app, Demo& flags, Common& common) {
  add_device(app, common.device);
  add_path(app, "--out", flags.out, "DIR", "Keep the checkpoint here");
  add_fonts(app, flags.fonts);
  add_seed(app, common);
}

void describe(CLI::App& app, Dict& flags, Common& /*common*/) {
  app.add_option("lists", flags.lists, "Label lists")->type_name("FILE")->required();
  add_path(app, "--out", flags.out, "FILE", "The dictionary; if it exists, its ids are kept")->required();
}

void describe(CLI::App& app, Reading& flags, Common& common) {
  add_path(app, "--npy", flags.npy, "DIR", "Write each column of each batch here, and sources.txt");
  add_path(app, "--sheet", flags.sheet, "PNG", "Draw the first 64 samples, with their labels");
  add_path(app, "--font", flags.font, "FILE", "For those labels; by default DejaVu Sans");
  add_batch_size(app, flags.batch_size);
  add_shuffle(app, flags.shuffle);
  add_device(app, flags.device);
  add_seed(app, common);
  add_number(app, "--pass", flags.pass, "Number of the first pass", whole(0));
  add_number(app, "--passes", flags.passes, "Passes to read");
  add_number(app, "--max-batches", flags.max_batches, "Stop after this many");
  add_path(app, "--position", flags.position, "FILE",
           "Save the place here after each batch; if it exists, resume from it");
  add_input_flags(app, common);
  add_cache(app, common);
}

void describe(CLI::App& app, ReadOcr& flags, Common& common) {
  add_path(app, "list", flags.list, "FILE", "A label list")->required();
  add_path(app, "--dict", flags.dict, "FILE", "The dictionary; by default it is built from the list");
  add_image(app, flags.image);
  describe(app, flags.reading, common);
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
  app.add_flag("--antialias", flags.image.antialias, "Let every pixel count when shrinking")->needs(shape);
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
}

void describe(CLI::App& app, Synth& flags, Common& common) {
  add_path(app, "--out", flags.out, "DIR", "Where labels.txt and the images go")->required();
  add_number(app, "--count", flags.words.count, "Words to render");
  add_fonts(app, flags.words.fonts);
  app.add_option("--alphabet", flags.words.alphabet, "Symbols to draw from")->capture_default_str();
  add_number(app, "--min-length", flags.words.min_length, "Symbols in the shortest word");
  add_number(app, "--max-length", flags.words.max_length, "Symbols in the longest word");
  add_seed(app, common);
}

void describe(CLI::App& app, Train& flags, Common& common) {
  add_device(app, common.device);
  add_path(app, "--train", flags.train, "FILE", "The label list to learn from")->required();
  add_path(app, "--test", flags.test, "FILE", "A label list to score after each pass");
  add_path(app, "--out", flags.out, "DIR", "Where latest.tar.gz is saved after each pass")->required();
  add_path(app, "--dict", flags.dict, "FILE", "The dictionary; it is built and written here if absent");
  add_number(app, "--passes", flags.passes, "Passes over the training list");
  add_batch_size(app, flags.batch_size);
  add_shuffle(app, flags.shuffle);
  add_seed(app, common);
  app.add_option("--optimizer", flags.optimizer, "The update rule")
      ->check(CLI::IsMember({"adam", "momentum"}))
      ->capture_default_str();
  app.add_option("--learning-rate", flags.learning_rate, "The rate at its peak")->capture_default_str();
  app.add_option("--momentum", flags.momentum, "For --optimizer momentum")
      ->default_str(fmt::format("{}", ops::Momentum().momentum));
  app.add_option("--schedule", flags.schedule, "How the rate changes")
      ->check(CLI::IsMember({"cosine", "constant"}))
      ->capture_default_str();
  add_number(app, "--log-period", flags.log_period, "Batches per line of progress, when not on a terminal");
  add_image(app, flags.model.image);
  add_architecture(app, flags.model.architecture);
  add_input_flags(app, common);
  add_cache(app, common);
}

void describe(CLI::App& app, Eval& flags, Common& common) {
  add_device(app, common.device);
  add_path(app, "checkpoint", flags.checkpoint, "FILE", "A trained model")->required();
  add_path(app, "list", flags.list, "FILE", "A label list")->required();
  add_batch_size(app, flags.batch_size);
  add_input_flags(app, common);
}

void describe(CLI::App& app, Infer& flags, Common& common) {
  add_device(app, common.device);
  add_path(app, "checkpoint", flags.checkpoint, "FILE", "A trained model")->required();
  add_path(app, "input", flags.input, "PATH", "An image, a folder of them, or a list, with or without labels")
      ->required();
  add_batch_size(app, flags.batch_size);
  add_input_flags(app, common);
}

void describe(CLI::App& app, Doctor& /*flags*/, Common& common) { add_device(app, common.device); }

template <class Flags>
void add_command(CLI::App& parent, const char* name, const char* help, Invocation& invocation) {
  CLI::App& app = *parent.add_subcommand(name, help);
  const auto flags = std::make_shared<Flags>();
  describe(app, *flags, invocation.common);
  add_number(app, "--threads", invocation.common.threads, "Threads; 0 is one per available core",
             whole(0, 1024));
  app.add_flag("--json", invocation.common.json, "Print the result as one JSON object");
  app.callback([flags, &invocation] { invocation.command = *flags; });
}

}  // namespace

std::optional<Invocation> parse_flags(int argc, const char* const* argv) {
  Invocation invocation;
  CLI::App app("Fast, exactly repeatable input pipelines, and a trainer that runs on them.", "millstream");
  app.set_version_flag("--version", "millstream " MILLSTREAM_VERSION);
  app.require_subcommand(0, 1);
  add_command<Demo>(app, "demo", "Render words, train on them, and read new ones", invocation);
  add_command<Dict>(app, "dict", "Build or extend a label dictionary", invocation);
  CLI::App& read = *app.add_subcommand("read", "Run a reader");
  add_command<ReadOcr>(read, "ocr", "Word images from a label list", invocation);
  add_command<ReadImages>(read, "images", "Pictures from files, folders or tar shards", invocation);
  add_command<Synth>(app, "synth", "Render labelled word images", invocation);
  add_command<Train>(*app.add_subcommand("train", "Train a model"), "ocr", "The word recogniser", invocation);
  add_command<Eval>(app, "eval", "Score a model on labelled data", invocation);
  add_command<Infer>(app, "infer", "Read images with a model", invocation);
  add_command<Doctor>(app, "doctor", "Report the build and the hardware, and check a GPU against the CPU",
                      invocation);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(error.what());
  }

  const CLI::App* chosen = &app;
  while (!chosen->get_subcommands().empty()) chosen = chosen->get_subcommands().front();
  std::vector<std::string> choices;
  for (const CLI::App* choice : chosen->get_subcommands({})) choices.push_back(choice->get_name());
  if (choices.empty()) return invocation;
  throw std::invalid_argument(
      fmt::format("'{}' must be followed by one of: {}", chosen->get_name(), fmt::join(choices, ", ")));
}

}  // namespace millstream::command
