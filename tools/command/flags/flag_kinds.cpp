#include "flag_kinds.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

namespace millstream::command {
namespace {

/// Plain decimal digits only. CLI11 would read 010 as octal, and -1 as a huge size.
std::optional<std::uint64_t> to_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  return failure == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

std::string refuse_empty_name(const std::string& name) { return name.empty() ? "the name is empty" : ""; }

}  // namespace

CLI::Validator whole(std::uint64_t least, std::uint64_t most) {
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

void add_numbers(CLI::App& app, const char* flag, std::vector<int>& values, const char* help,
                 const CLI::Validator& range) {
  app.add_option(flag, values, help)
      ->transform(range)
      ->type_name("N,...")
      ->delimiter(',')
      ->default_str(fmt::to_string(fmt::join(values, ",")));
}

CLI::Option* add_real(CLI::App& app, const char* flag, double& value, const char* help) {
  const auto check = [](std::string& text) {
    double number = 0;
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (failure != std::errc() || *end != '\0' || !std::isfinite(number))
      return fmt::format("'{}' is not a number", text);
    text = fmt::to_string(number);
    return std::string();
  };
  return app.add_option(flag, value, help)
      ->transform(CLI::Validator(check, ""))
      ->type_name("X")
      ->default_str(fmt::to_string(value));
}

void add_choice(CLI::App& app, const char* flag, std::string& value, const char* help,
                const std::vector<std::string>& choices) {
  app.add_option(flag, value, help)->check(CLI::IsMember(choices))->capture_default_str();
}

CLI::Option* add_path(CLI::App& app, const char* flag, std::string& path, const char* kind,
                      const char* help) {
  return app.add_option(flag, path, help)->type_name(kind)->check(refuse_empty_name);
}

CLI::Option* add_output(CLI::App& app, const char* flag, std::string& path, Output kind, const char* help) {
  return as_output(add_path(app, flag, path, "", help), kind);
}

CLI::Option* add_paths(CLI::App& app, const char* flag,
                       const std::function<void(const std::vector<std::string>&)>& set, const char* help) {
  return app.add_option_function(flag, set, help)->type_name("PATH")->check(refuse_empty_name);
}

ops::Window parse_size(const char* flag, std::string_view text) {
  constexpr std::uint64_t most = 16384;
  const std::size_t cross = text.find_first_of("x,");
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
  add_choice(app, "--device", device, "Where the work runs; auto is a GPU if one can be used",
             {"auto", "cpu", "cuda"});
}

CLI::Option* add_batch_size(CLI::App& app, std::size_t& size) {
  return add_number(app, "--batch-size,--batch_size", size, "Samples per batch", whole(1, 1U << 20U));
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
      ->default_str(size == shuffle_all ? "all" : std::to_string(size > 1 ? size : 0));
}

const std::map<std::string, Interpolation>& interpolations() {
  static const std::map<std::string, Interpolation> named{
      {"linear", Interpolation::linear}, {"cubic", Interpolation::cubic}, {"area", Interpolation::area}};
  return named;
}

void add_image(CLI::App& app, ResizeOptions& image) {
  const auto set_shape = [&image](const std::string& text) {
    const auto [width, height] = parse_size("--image-shape", text);
    image.width = width;
    image.height = height;
  };
  const auto set_filter = [&image](const std::string& name) {
    image.interpolation = interpolations().at(name);
  };
  app.add_option_function<std::string>("--image-shape", set_shape, "Size that images are resized to")
      ->type_name("WxH")
      ->default_str(fmt::format("{}x{}", image.width, image.height));
  app.add_option_function<std::string>("--interpolation", set_filter, "How images are resized")
      ->check(CLI::IsMember(interpolations()))
      ->default_str("linear");
  app.add_flag("--antialias,!--no-antialias", image.antialias, "Whether every pixel counts when shrinking")
      ->default_str("true");
}

void add_pooling(CLI::App& app, std::vector<ops::Window>& pooling, const char* help) {
  const auto set = [&pooling](const std::vector<std::string>& windows) {
    for (const std::string& window : windows) pooling.push_back(parse_size("--pooling", window));
  };
  app.add_option_function<std::vector<std::string>>("--pooling", set, help)->type_name("WxH")->delimiter(',');
}

void add_augment(CLI::App& app, bool& augment) {
  app.add_flag("--augment", augment, "Warp, blur, add noise, change the contrast and invert, at random")
      ->default_str("false");
}

void add_fonts(CLI::App& app, std::vector<std::filesystem::path>& fonts) {
  add_paths(
      app, "--font", [&fonts](const auto& paths) { fonts.assign(paths.begin(), paths.end()); },
      "Fonts, or folders of them; by default DejaVu Sans, Serif and Sans Mono");
}

void add_rendering(CLI::App& app, Rendering& rendering, const char* words) {
  add_path(app, "--words", rendering.words, "FILE", words);
  add_fonts(app, rendering.look.fonts);
  app.add_flag("--scene", rendering.look.scene, "Render them like words cut from photographs")
      ->default_str("false");
}

void add_input_flags(CLI::App& app, Common& common) {
  app.add_option("--memory", common.memory,
                 "Limit on all that a reader holds, such as 512M; by default half of this rank's share of "
                 "the machine")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check([](const std::string& bytes) {
        return to_number(bytes).value_or(0) < 1U << 20U ? "the least is 1M" : "";
      })
      ->type_name("SIZE");
  add_choice(app, "--on-error", common.on_error, "What a bad sample does", {"fail", "skip"});
  app.add_option("--max-skipped", common.max_skipped, "The share of a pass that may be skipped")
      ->check(CLI::Range(0.0, 1.0).description(""))
      ->type_name("X")
      ->capture_default_str();
  add_output(app, "--quarantine", common.quarantine, Output::quarantine,
             "List the skipped samples here, instead of warning of each; train keeps such a list in --out");
}

void add_cache(CLI::App& app, Common& common) {
  const auto set = [&common](const std::string& place) {
    if (place.empty()) throw CLI::ValidationError("--cache", "the name is empty");
    common.cache = place == "memory" ? "" : place;
  };
  as_output(app.add_option_function<std::string>("--cache", set, "Keep decoded images for later passes"),
            Output::folder)
      ->type_name("memory|DIR");
}

void add_profile_files(CLI::App& app, ProfileFiles& files) {
  add_output(app, "--html", files.html, Output::page, "Write the profile as a web page");
  add_output(app, "--trace", files.trace, Output::trace, "Write its timeline for Perfetto");
}

void add_preset(CLI::App& app, std::string& preset) {
  add_choice(app, "--preset", preset, "The settings and output of PaddlePaddle's program", {"paddle"});
}

void add_model_type(CLI::App& app, std::string& type) {
  const auto spell_out = [](const std::string& text) -> std::string {
    if (text == "0") return "classification";
    return text == "1" ? "regression" : text;
  };
  add_choice(app, "--model-type,--model_type", type, "Whether a click is 0 or 1, or any number",
             {"classification", "regression"});
  app.get_option("--model-type")->transform(spell_out);
}

}  // namespace millstream::command
