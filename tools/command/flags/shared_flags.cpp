#include "millstream/command/shared_flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace millstream::command {

void add_seed(Flags& flags) {
  flags
      .number("--seed", flags.common().seed, "Decides every random choice, so that a result can be repeated.",
              {0, UINT64_MAX})
      .under(headings::general);
}

void add_device(Flags& flags, std::string& device) {
  flags
      .choice("--device", device,
              "Chooses where the work runs. With auto, it runs on a GPU if one can be used. To pick one of "
              "several GPUs, set `CUDA_VISIBLE_DEVICES`.",
              {"auto", "cpu", "cuda"})
      .under(headings::general)
      .incidental();
}

Flag& add_batch_size(Flags& flags, std::size_t& size) {
  return flags.number("--batch-size,--batch_size", size, "Sets the number of samples in a batch.",
                      {1, 1U << 20U});
}

void add_shuffle(Flags& flags, std::size_t& size) {
  const auto set = [&size](const std::string& text) {
    const auto number = text == "all" ? shuffle_all : to_number(text);
    if (!number)
      throw std::invalid_argument(fmt::format("--shuffle: '{}' is neither a whole number nor 'all'", text));
    size = std::max<std::size_t>(*number, 1);
  };
  flags
      .parsed("--shuffle", set,
              "Shuffles the samples in a buffer of N, or all at once. For image files, the buffer holds "
              "paths and labels, and "
              "not pixels. With 0, the samples keep their order.")
      .placeholder("N|all")
      .shown_default(size == shuffle_all ? "all" : std::to_string(size > 1 ? size : 0));
}

void add_input_flags(Flags& flags) {
  Common& common = flags.common();
  flags
      .bytes("--memory", common.memory,
             "Limits the memory that each reader holds to a size such as 512M or 4G.")
      .default_help("The default is half of the machine's memory, divided among its ranks.")
      .under(headings::reading)
      .incidental();
  flags
      .choice("--on-error", common.on_error,
              "Chooses whether a bad sample ends the command, or is left out with a warning.",
              {"fail", "skip"})
      .under(headings::reading)
      .incidental();
  flags
      .real("--max-skipped", common.max_skipped,
            "Ends the command if --on-error skip has left out more than this share of a pass.")
      .within(0, 1)
      .under(headings::reading)
      .incidental();
  flags.output("--quarantine", common.quarantine, outputs::quarantine,
               "Adds each skipped sample and its error to this file, in place of a warning. It needs "
               "--on-error skip.");
}

Flag& add_encoding(Flags& flags, std::string& encoding, const char* files) {
  const std::string help = fmt::format(
      "Gives the encoding of {}. It may be any that `iconv -l` lists, such as cp1252, gb18030, or utf-16 for "
      "Excel's Unicode Text.",
      files);
  return flags.path("--encoding", encoding, "NAME", help.c_str()).default_help("The default is UTF-8.");
}

void add_list_flags(Flags& flags) {
  static const std::map<std::string, ListFormat> formats{
      {"auto", ListFormat::detect},     {"icdar", ListFormat::icdar},     {"tab", ListFormat::tab},
      {"space", ListFormat::space},     {"easyocr", ListFormat::easyocr}, {"csv", ListFormat::csv},
      {"mjsynth", ListFormat::mjsynth}, {"json", ListFormat::json},       {"lmdb", ListFormat::lmdb}};
  LabelListOptions& list = flags.common().list;
  flags
      .choice_of("--list-format", list.format,
                 "Forces the form of all the label lists, and so settles what auto refuses as ambiguous.",
                 formats)
      .under(headings::lists);
  flags
      .path("--image-root", list.image_root, "DIR",
            "Names the folder in which the lists' relative paths start.")
      .default_help("The default is each list's own folder.")
      .under(headings::lists);
  add_encoding(flags, list.encoding, "the label lists and any other text that is read")
      .under(headings::lists);
}

void add_cache(Flags& flags) {
  const auto set = [&common = flags.common()](const std::string& place) {
    detail::require(!place.empty(), "--cache: the name is empty");
    common.cache = place == "memory" ? "" : place;
  };
  flags
      .parsed("--cache", set,
              "Keeps the decoded and resized images for later passes, either in memory or in a folder that "
              "later runs can use too.")
      .writes(outputs::folder)
      .placeholder("memory|DIR");
}

void add_profile_files(Flags& flags, ProfileFiles& files) {
  flags
      .output("--html", files.html, outputs::page,
              "Writes the profile as one web page with no script. Besides the report, it shows the flags, "
              "the rate and the memory over time, the ten slowest files, the first ten skipped samples, a "
              "timeline of the start, and the first 20 images. A URL is shown without its password or query.")
      .unsaved();
  flags
      .output("--trace", files.trace, outputs::trace,
              "Writes a timeline as Trace Event JSON, which Perfetto opens. It has a track for each thread "
              "and one for copies to the GPU, and ends after 200,000 spans.")
      .unsaved();
}

void add_image_shape(Flags& flags, ResizeOptions& image) {
  const auto set = [&image](const std::string& text) {
    const auto [width, height] = parse_size("--image-shape", text);
    image.width = width;
    image.height = height;
  };
  flags.parsed("--image-shape", set, "Resizes every image to this width and height, such as 224x224.")
      .placeholder("WxH")
      .shown_default(fmt::format("{}x{}", image.width, image.height));
}

void add_image(Flags& flags, ResizeOptions& image) {
  add_image_shape(flags, image);
  flags.choice_of("--interpolation", image.interpolation, "Chooses the filter that resizes images.",
                  interpolations());
  flags.toggle("--antialias,!--no-antialias", image.antialias,
               "Lets every pixel count when an image is shrunk, which is slower than skipping pixels.");
}

ops::Window parse_size(const char* flag, std::string_view text) {
  constexpr std::uint64_t most = 16384;
  const std::size_t cross = text.find_first_of("x,");
  const std::uint64_t width = to_number(text.substr(0, cross)).value_or(0);
  const std::uint64_t height =
      cross == std::string_view::npos ? 0 : to_number(text.substr(cross + 1)).value_or(0);
  if (std::min(width, height) == 0 || std::max(width, height) > most)
    throw std::invalid_argument(fmt::format(
        "{}: '{}' is not WIDTHxHEIGHT, such as 224x224, with each from 1 to {}", flag, text, most));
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
