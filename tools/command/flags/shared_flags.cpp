#include "millstream/command/shared_flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace millstream::command {

void add_seed(Flags& flags) {
  flags.number("--seed", flags.common().seed, "Decides every random choice", {0, UINT64_MAX});
}

void add_device(Flags& flags, std::string& device) {
  flags
      .choice("--device", device, "Where the work runs; auto is a GPU if one can be used",
              {"auto", "cpu", "cuda"})
      .incidental();
}

Flag& add_batch_size(Flags& flags, std::size_t& size) {
  return flags.number("--batch-size,--batch_size", size, "Samples per batch", {1, 1U << 20U});
}

void add_shuffle(Flags& flags, std::size_t& size) {
  const auto set = [&size](const std::string& text) {
    const auto number = text == "all" ? shuffle_all : to_number(text);
    if (!number)
      throw std::invalid_argument(fmt::format("--shuffle: '{}' is neither a whole number nor 'all'", text));
    size = std::max<std::size_t>(*number, 1);
  };
  flags.parsed("--shuffle", set, "Size of the shuffle buffer; 0 is off")
      .placeholder("N|all")
      .shown_default(size == shuffle_all ? "all" : std::to_string(size > 1 ? size : 0));
}

void add_input_flags(Flags& flags) {
  Common& common = flags.common();
  flags
      .bytes("--memory", common.memory,
             "Limit on all that a reader holds, such as 512M; by default half of this rank's share of the "
             "machine")
      .incidental();
  flags.choice("--on-error", common.on_error, "What a bad sample does", {"fail", "skip"}).incidental();
  flags.real("--max-skipped", common.max_skipped, "The share of a pass that may be skipped")
      .within(0, 1)
      .incidental();
  flags.output("--quarantine", common.quarantine, outputs::quarantine,
               "List the skipped samples here, instead of warning of each; train keeps such a list in --out");
}

void add_list_flags(Flags& flags) {
  static const std::map<std::string, ListFormat> formats{
      {"auto", ListFormat::detect},     {"icdar", ListFormat::icdar},     {"tab", ListFormat::tab},
      {"space", ListFormat::space},     {"easyocr", ListFormat::easyocr}, {"csv", ListFormat::csv},
      {"mjsynth", ListFormat::mjsynth}, {"json", ListFormat::json},       {"lmdb", ListFormat::lmdb}};
  LabelListOptions& list = flags.common().list;
  flags.choice_of("--list-format", list.format, "The form of the label lists", formats);
  flags.path("--image-root", list.image_root, "DIR",
             "Where the lists' paths start; by default each list's folder");
  flags.path("--encoding", list.encoding, "NAME", "Of label lists and word lists; by default UTF-8");
}

void add_cache(Flags& flags) {
  const auto set = [&common = flags.common()](const std::string& place) {
    detail::require(!place.empty(), "--cache: the name is empty");
    common.cache = place == "memory" ? "" : place;
  };
  flags.parsed("--cache", set, "Keep decoded images for later passes")
      .writes(outputs::folder)
      .placeholder("memory|DIR");
}

void add_profile_files(Flags& flags, ProfileFiles& files) {
  flags.output("--html", files.html, outputs::page, "Write the profile as a web page").unsaved();
  flags.output("--trace", files.trace, outputs::trace, "Write its timeline for Perfetto").unsaved();
}

void add_image_shape(Flags& flags, ResizeOptions& image) {
  const auto set = [&image](const std::string& text) {
    const auto [width, height] = parse_size("--image-shape", text);
    image.width = width;
    image.height = height;
  };
  flags.parsed("--image-shape", set, "Size that images are resized to")
      .placeholder("WxH")
      .shown_default(fmt::format("{}x{}", image.width, image.height));
}

void add_image(Flags& flags, ResizeOptions& image) {
  add_image_shape(flags, image);
  flags.choice_of("--interpolation", image.interpolation, "How images are resized", interpolations());
  flags.toggle("--antialias,!--no-antialias", image.antialias, "Whether every pixel counts when shrinking");
}

ops::Window parse_size(const char* flag, std::string_view text) {
  constexpr std::uint64_t most = 16384;
  const std::size_t cross = text.find_first_of("x,");
  const std::uint64_t width = to_number(text.substr(0, cross)).value_or(0);
  const std::uint64_t height =
      cross == std::string_view::npos ? 0 : to_number(text.substr(cross + 1)).value_or(0);
  if (std::min(width, height) == 0 || std::max(width, height) > most)
    throw std::invalid_argument(
        fmt::format("{}: '{}' is not WIDTHxHEIGHT, each from 1 to {}", flag, text, most));
  return {static_cast<int>(width), static_cast<int>(height)};
}

const std::map<std::string, Interpolation>& interpolations() {
  static const std::map<std::string, Interpolation> named{{"linear", Interpolation::linear},
                                                          {"cubic", Interpolation::cubic},
                                                          {"area", Interpolation::area},
                                                          {"nearest", Interpolation::nearest}};
  return named;
}

std::vector<std::filesystem::path> default_fonts() {
  // The Python package carries its own.
  std::error_code unknown;
  std::filesystem::path folder =
      std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path().parent_path() /
      "share/millstream/fonts";
  if (!std::filesystem::exists(folder, unknown)) folder = "/usr/share/fonts/truetype/dejavu";
  return {folder / "DejaVuSans.ttf", folder / "DejaVuSerif.ttf", folder / "DejaVuSansMono.ttf"};
}

}  // namespace millstream::command
