// Measures what resuming, the cache, slow storage and the memory limit cost. docs/performance.md has the
// method.

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <map>
#include <thread>

#include "millstream/datasets.hpp"
#include "timing.hpp"

namespace ms = millstream;

constexpr ms::ResizeOptions word_size{.width = 173, .height = 46, .antialias = false};
constexpr ms::ResizeOptions photo_size{.width = 224, .height = 224, .antialias = false};

namespace {

std::atomic<int> read_delay_ms = 0;

constexpr int rounds = 5;
constexpr std::size_t limit = 128U << 20U;

std::uint64_t digest_of(const ms::Reader<ms::Batch>& batches, const ms::OpenOptions& options = {}) {
  std::uint64_t hash = 0;
  for (const ms::Batch& batch : batches.open(options)) hash = digest(batch, hash);
  return hash;
}

ms::Reader<ms::Batch> words(const std::string& list, std::size_t shuffle) {
  return ms::label_list(list) | ms::shuffle(shuffle) | ms::decode_image({.color = ms::Color::gray}) |
         ms::resize(word_size) | ms::batch(64);
}

void resume(const std::string& list) {
  const auto batches = words(list, 1000);
  std::vector<ms::Position> positions;
  auto run = batches.open();
  for ([[maybe_unused]] const ms::Batch& batch : run) positions.push_back(run.position());
  const ms::OpenOptions late{.from = positions.at(positions.size() * 9 / 10)};

  std::vector<double> shares(rounds);
  for (double& share : shares) {
    const double whole = seconds_for([&] { digest_of(batches); });
    share = seconds_for([&] { digest(*batches.open(late).begin()); }) / whole;
  }
  fmt::print("from 90% of {} batches, the next comes in {:.2f}% of a pass's time\n", positions.size(),
             100 * median(shares));
}

void cache(const std::string& folder) {
  const std::string place =
      std::filesystem::temp_directory_path() / fmt::format("millstream-cache-{}", getpid());
  const std::uint64_t expected =
      digest_of(ms::image_batches({folder}, {.image = photo_size, .shuffle = SIZE_MAX}), {.pass = 1});
  for (const std::string& where : {std::string(), place}) {
    std::vector<double> ratios(rounds);
    for (double& ratio : ratios) {
      const auto batches =
          ms::image_batches({folder}, {.image = photo_size, .shuffle = SIZE_MAX, .cache = where});
      std::uint64_t hash = 0;
      const double first = seconds_for([&] { digest_of(batches); });
      ratio = first / seconds_for([&] { hash = digest_of(batches, {.pass = 1}); });
      std::filesystem::remove_all(place);
      if (hash != expected) throw ms::Error("the cache changed the batches");
    }
    fmt::print("{}: the second pass is {:.1f} times as fast, with the same digest\n",
               where.empty() ? "in memory" : "on disk", median(ratios));
  }
}

void latency(const std::string& list) {
  std::vector<ms::File> files;
  for (const auto& word : ms::label_list(list).open()) files.push_back(word.input);
  read_delay_ms = 5;
  const double in_turn = seconds_for([&] {
    for (const ms::File& file : files)
      ms::resized(ms::load_image(file, {.color = ms::Color::gray}), word_size);
  });
  std::vector<double> times(rounds);
  for (double& time : times) time = seconds_for([&] { digest_of(words(list, 1000)); });
  const auto count = static_cast<double>(files.size());
  fmt::print("{:.0f} a second, {:.1f} times the {:.0f} of one file at a time\n", count / median(times),
             in_turn / median(times), count / in_turn);
}

/// The same photos lie in `folder` and in "<folder>.tar".
void shard_latency(const std::string& folder) {
  read_delay_ms = 20;
  const auto seconds_of = [](const std::string& input) {
    return seconds_for([&] { digest_of(ms::image_batches({input}, {.image = photo_size})); });
  };
  std::vector<double> ratios(rounds);
  for (double& ratio : ratios) ratio = seconds_of(folder) / seconds_of(folder + ".tar");
  fmt::print("the shard comes at {:.2f} times the rate of the loose files\n", median(ratios));
}

void consume_slowly(const ms::Reader<ms::Batch>& batches, std::chrono::milliseconds step) {
  std::uint64_t samples = 0;
  const double seconds = seconds_for([&] {
    for (const ms::Batch& batch : (batches | ms::prefetch(1000)).open({.memory = limit})) {
      samples += batch.size();
      std::this_thread::sleep_for(step);
    }
  });
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{} samples in {:.1f} s, with a peak RSS of {} MiB\n", samples, seconds, usage.ru_maxrss / 1024);
}

void photo_memory(const std::string& folder) {
  consume_slowly(ms::image_batches({folder}, {.image = photo_size, .shuffle = 100'000}),
                 std::chrono::milliseconds(100));
}

void text_memory(const std::string& file) {
  consume_slowly(ms::text_lines(file) | ms::shuffle(100'000) | ms::batch(10'000),
                 std::chrono::milliseconds(20));
}

void first_batch(const std::string& list) {
  fmt::print("the first batch came after {:.2f} s\n",
             seconds_for([&] { digest(*words(list, 100'000).open({.memory = limit}).begin()); }));
}

}  // namespace

/// Takes the place of the C library's, for the shared libraries too.
// NOLINTNEXTLINE(readability-inconsistent-*)
extern "C" ssize_t pread(int file, void* into, std::size_t size, off_t at) {
  std::this_thread::sleep_for(std::chrono::milliseconds(read_delay_ms));
  return syscall(SYS_pread64, file, into, size, at);
}

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(const std::string&)> measures{{"resume", resume},
                                                                     {"cache", cache},
                                                                     {"latency", latency},
                                                                     {"photo-memory", photo_memory},
                                                                     {"text-memory", text_memory},
                                                                     {"first-batch", first_batch},
                                                                     {"shard-latency", shard_latency}};
  if (argc != 3 || !measures.contains(argv[1]))
    throw ms::Error(
        "usage: promises_bench resume|latency|first-batch LIST, cache|photo-memory|shard-latency FOLDER, "
        "or text-memory FILE");
  measures.at(argv[1])(argv[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
