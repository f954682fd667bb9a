// How `train ocr` chooses its settings from the data. docs/reference/models.md gives the rules in words.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "millstream/readers/fonts.hpp"
#include "sample.hpp"
#include "signs.hpp"
#include "train_flags.hpp"

namespace millstream::command {
namespace {

/// The length of a run, in pixels that go through the network.
constexpr double usual_run = 2e9;
constexpr double run_for_signs = 5e9;
/// More passes than this learn the images by heart, so rendered text fills the rest of the run.
constexpr double most_passes_with_rendering = 30;
constexpr double most_rendered_per_image = 14;
constexpr double most_passes = 150;
constexpr double least_passes = 3;
constexpr std::size_t most_fonts = 300;

OcrArchitecture larger_network() {
  return {.filters = {16, 32, 64, 96, 96, 96, 128},
          .pooling = {{2, 2}, {2, 2}, {1, 2}, {1, 1}, {1, 1}, {1, 1}, {1, 2}},
          .convolutions = 1,
          .hidden = 128,
          .residual = true};
}

/// A symbol needs a frame of four columns, and a crowded script also has small marks.
int height_for(const ListSample& sample) {
  const double columns = sample.least_columns_per_symbol();
  if (columns >= 7.5) return 32;
  return columns >= 4 ? 48 : 64;
}

Words fonts_for(const ListSample& sample) {
  std::vector<std::filesystem::path> files = installed_fonts();
  for (const std::filesystem::path& file : default_fonts()) {
    if (std::ranges::count(files, file) == 0) files.push_back(file);
  }
  const auto tried = std::min<std::ptrdiff_t>(std::ssize(sample.labels), 100);
  files = fonts_that_draw(files, {sample.labels.begin(), sample.labels.begin() + tried});
  const std::size_t count = std::min(files.size(), most_fonts);
  Words fonts;
  for (std::size_t i = 0; i < count; ++i) fonts.push_back(files[i * files.size() / count]);
  return fonts;
}

class Chooser {
 public:
  Chooser(Flags& flags, TrainOcr& own) : flags_(&flags), own_(&own), sample_(own.sample(flags.common())) {}

  void choose() {
    if (sample_.labels.empty()) return set("image-height", ListSample::height);  // Training will say why.
    set("image-height", own_->for_signs() ? ListSample::height : height_for(sample_));
    set("augment", true);
    set("scene", own_->for_signs() || sample_.is_of_scenes());
    set("batch-size", sample_.mean_width() > 4 * ListSample::height ? 16 : 32);
    if (own_->training.init.empty() && own_->training.optimizer == "adam") set("learning-rate", 0.003);

    const double height = std::stod((*flags_)["--image-height"].value());
    const double pass =
        static_cast<double>(sample_.count) * sample_.mean_width() * height * height / ListSample::height;
    const double run = own_->for_signs() ? run_for_signs : usual_run;
    choose_network(own_->for_signs() || least_passes * pass > run);
    choose_length(run / pass);
  }

  std::string explanation() const {
    if (told_.empty()) return notes_;
    return fmt::format("{}: {}\n{}", own_->for_signs() ? "The preset gives" : "Chosen from the data",
                       fmt::join(told_, " "), notes_);
  }

 private:
  bool is_open(const std::string& name) const { return !(*flags_)["--" + name].given(); }

  void set(const Setting& setting) {
    if (!is_open(setting.name)) return;
    flags_->fill_in({setting});
    const std::string value = fmt::to_string(fmt::join(setting.values, ","));
    if (value == "true" || value == "false") {
      told_.push_back(fmt::format("--{}{}", value == "true" ? "" : "no-", setting.name));
    } else {
      told_.push_back(fmt::format("--{} {}", setting.name, value));
    }
  }

  template <class T>
  void set(const char* name, T value) {
    set({name, {fmt::to_string(value)}, "the defaults"});
  }

  void choose_network(bool large) {
    if (!is_open("filters") || !is_open("pooling") || !is_open("convolutions")) return;
    for (const Setting& setting :
         settings_of(large ? larger_network() : OcrArchitecture::for_lines(), "the defaults"))
      set(setting);
  }

  /// `passes` over the lists alone would fill the run.
  void choose_length(double passes) {
    const double weight = std::min(passes / most_passes_with_rendering - 1, most_rendered_per_image);
    const bool has_words = !own_->rendering.words.empty();
    const bool is_implied = own_->for_signs() || !is_open("font") || !is_open("words-weight");
    const bool wanted = is_open("imitate") ? !has_words && (weight >= 0.25 || is_implied) : own_->imitate;
    if (wanted || (has_words && own_->for_signs())) choose_fonts();
    set("imitate", wanted && !is_open("font"));
    if (own_->imitate || has_words) {
      set("words-weight", std::max(std::round(weight * 4) / 4, 0.25));
      passes = std::min(passes / (1 + own_->rendered_weight), 2 * most_passes_with_rendering);
    }
    set("passes", std::lround(std::clamp(passes, least_passes, most_passes)));
  }

  void choose_fonts() {
    if (!is_open("font")) return;
    const Words fonts = own_->for_signs() ? fonts_for_signs() : fonts_for(sample_);
    if (fonts.empty()) {
      notes_ =
          "warning: no installed font can draw the labels, so no rendered text is mixed in\n"
          "hint: install fonts for their script, or name some with --font\n";
      return;
    }
    flags_->fill_in({{"font", fonts, "the defaults"}});
    notes_ =
        fmt::format("Text is rendered in {} installed fonts, which settings.toml lists.\n", fonts.size());
  }

  Flags* flags_;
  TrainOcr* own_;
  const ListSample& sample_;
  Words told_;
  std::string notes_;
};

}  // namespace

std::vector<Setting> settings_of(const OcrArchitecture& network, const std::string& origin) {
  Words pooling;
  for (const auto [width, height] : network.windows()) pooling.push_back(fmt::format("{}x{}", width, height));
  std::vector<Setting> settings{{"filters", {fmt::to_string(fmt::join(network.filters, ","))}, origin},
                                {"pooling", pooling, origin},
                                {"convolutions", {fmt::to_string(network.convolutions)}, origin},
                                {"hidden", {fmt::to_string(network.hidden)}, origin}};
  if (network.residual) settings.push_back({"residual", {"true"}, origin});
  return settings;
}

void choose_for_lines(Flags& flags, TrainOcr& own) {
  Chooser chooser(flags, own);
  chooser.choose();
  own.choices = chooser.explanation();
}

}  // namespace millstream::command
