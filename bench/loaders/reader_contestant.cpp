// Millstream's readers as a contestant of bench/compare: the public API, with every check on and no cache.
//
//     reader_contestant WORKLOAD INPUT [threads=N]

#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "millstream/datasets.hpp"
#include "protocol.hpp"

namespace {

namespace ms = millstream;

/// Without `passes`, the batches never end. Most peers do not antialias by default, so only the
/// workloads that are named for it do.
ms::Reader<ms::Batch> batches_of(const std::string& workload, const std::filesystem::path& input,
                                 std::optional<std::int64_t> passes) {
  const auto repeat = ms::repeat(passes);
  if (workload == "words-jpeg" || workload == "words-png") {
    const auto words = ms::label_list(input);
    return words | ms::shuffle(1000) | repeat | ms::decode_image({.color = ms::Color::gray}) |
           ms::resize({.width = 173, .height = 46, .antialias = false}) | ms::normalize() |
           ms::encode_label(ms::LabelDictionary::build(words)) | ms::batch(64) | ms::prefetch();
  }
  if (workload.starts_with("photos") || workload.starts_with("photo-crops")) {
    const bool antialias = workload.ends_with("-antialiased");
    const auto photos = ms::list_files(input) | ms::shuffle() | repeat | ms::decode_image();
    return (workload.starts_with("photos")
                ? photos | ms::resize({.width = 224, .height = 224, .antialias = antialias})
                : photos | ms::random_resized_crop({.width = 224, .height = 224, .antialias = antialias})) |
           ms::batch(64) | ms::prefetch();
  }
  if (workload == "mnist") {
    return ms::mnist(input) | ms::shuffle(8192) | ms::normalize({.mean = {0.5}, .deviation = {0.5}}) |
           ms::batch(128) | ms::prefetch() | repeat;
  }
  if (workload == "npy")
    return ms::npy_rows(input) | ms::shuffle(8192) | ms::batch(1024) | ms::prefetch() | repeat;
  if (workload == "ctr") {
    const auto dimensions = ms::CtrDimensions::load(input.parent_path() / ms::CtrDimensions::file_name);
    return ms::ctr_batches(ms::ctr_lines(input, dimensions), {.batch_size = 10'000, .shuffle = 500}) | repeat;
  }
  throw std::invalid_argument("there is no workload named " + workload);
}

template <class Element>
double sum_of(const ms::Tensor& tensor, std::size_t stride = 1) {
  const auto values = tensor.values<Element>();
  double sum = 0;
  for (std::size_t i = 0; i < values.size(); i += stride) sum += values[i];
  return sum;
}

/// The facts that facts.py defines, as sums over rows.
std::map<std::string, double> sums_of(const std::string& workload, const ms::Batch& batch) {
  if (workload == "ctr") {
    return {{"deep", sum_of<std::int32_t>(batch["dnn_input"].indices)},
            {"wide", sum_of<std::int32_t>(batch["lr_input"].indices)},
            {"weight", sum_of<float>(batch["lr_input"])},
            {"label", sum_of<float>(batch["click"])}};
  }
  if (workload == "npy") return {{"bytes", static_cast<double>(batch.bytes())}};
  const auto rows = static_cast<double>(batch.size());
  if (workload == "mnist") {
    return {{"mean", (sum_of<float>(batch["image"]) / 784 + rows) * 127.5},
            {"bytes", static_cast<double>(batch["image"].values<float>().size_bytes())},
            {"label", sum_of<std::int32_t>(batch["label"])}};
  }
  const ms::Column& image = batch["image"];
  if (workload.starts_with("words")) {
    return {{"mean", sum_of<float>(image) / (173 * 46) * 255},
            {"bytes", static_cast<double>(image.values<float>().size_bytes())}};
  }
  return {{"mean", sum_of<std::uint8_t>(image) / (224 * 224 * 3)},
          {"red", sum_of<std::uint8_t>(image, 3) / (224 * 224)},
          {"bytes", static_cast<double>(image.values<std::uint8_t>().size_bytes())}};
}

std::string facts_of(const std::string& workload, ms::Run<ms::Batch> pass) {
  double samples = 0;
  std::map<std::string, double> sums;
  for (const ms::Batch& batch : pass) {
    samples += static_cast<double>(batch.size());
    for (const auto& [name, sum] : sums_of(workload, batch)) sums[name] += sum;
  }
  std::string facts = fmt::format(R"({{"samples": {})", samples);
  for (const auto& [name, sum] : sums) facts += fmt::format(R"(, "{}": {})", name, sum / samples);
  return facts + "}";
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const std::string setting = arguments.size() > 2 ? arguments[2] : "threads=0";
  if (arguments.size() < 2 || arguments.size() > 3 || !setting.starts_with("threads="))
    throw std::invalid_argument("usage: reader_contestant WORKLOAD INPUT [threads=N]");
  const ms::OpenOptions options{.threads = std::stoi(setting.substr(setting.find('=') + 1))};

  const std::string facts = facts_of(arguments[0], batches_of(arguments[0], arguments[1], 1).open(options));
  auto run = batches_of(arguments[0], arguments[1], std::nullopt).open(options);
  serve(
      [batch = run.begin()]() mutable {
        const std::size_t samples = batch->size();
        ++batch;
        return samples;
      },
      facts);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
