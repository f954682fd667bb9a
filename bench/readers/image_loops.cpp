// The bare loops of the image workloads, as a contestant of bench/compare.
//
//     image_loops words-jpeg|words-png LIST [threads=2]
//     image_loops photos|photo-crops FOLDER [threads=2]

#include <fmt/format.h>

#include <span>
#include <stdexcept>

#include "bare_loop.hpp"
#include "millstream/datasets.hpp"
#include "protocol.hpp"

namespace {

namespace ms = millstream;

ImageWork work_named(const std::string& name) {
  if (name == "words-jpeg" || name == "words-png") return {.width = 173, .height = 46, .to_float = true};
  if (name != "photos" && name != "photo-crops") throw std::invalid_argument("unknown workload: " + name);
  return {.width = 224, .height = 224, .channels = 3, .random_crop = name == "photo-crops"};
}

std::vector<std::string> shuffled_paths(const std::string& input) {
  const auto files = std::filesystem::is_directory(input)
                         ? ms::list_files(input, {{".jpg", ".jpeg"}})
                         : ms::label_list(input) | ms::map([](const auto& word) { return word.input; });
  std::vector<std::string> paths;
  for (ms::File& file : (files | ms::shuffle()).open()) paths.push_back(std::move(file.path));
  if (paths.empty()) throw std::invalid_argument(input + " has no images");
  return paths;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("usage: image_loops WORKLOAD INPUT [threads=N]");
  const ImageWork work = work_named(argv[1]);
  int threads = 2;
  for (const std::string setting : std::span(argv, argc).subspan(3)) {
    if (!setting.starts_with("threads=")) throw std::invalid_argument("unknown setting: " + setting);
    threads = std::max(std::stoi(setting.substr(setting.find('=') + 1)), 1);
  }
  const std::vector<std::string> paths = shuffled_paths(argv[2]);
  BareLoop loop(paths, work, threads);
  const std::string facts = fmt::format(R"({{"samples": {}, "mean": {}}})", paths.size(), loop.mean_pixel());

  // A step is long enough to hide the start of its threads, and the wait for its last image.
  const std::size_t least_images = work.to_float ? 2000 : 200;
  serve([&] { return loop.run(1 + least_images / paths.size()); }, facts);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
