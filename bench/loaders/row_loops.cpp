// The bare loops of the MNIST and click-through workloads. Two threads each shuffle half of the rows into
// batches that they reuse. Nothing is checked, ordered or handed over, so the input must be well formed.
//
//     row_loops mnist|ctr INPUT

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "protocol.hpp"

namespace {

/// Sums over a pass. Only `samples` is counted while the loop is timed.
struct Sums {
  double samples = 0;
  std::array<double, 4> facts{};
};

template <class Values>
double sum_of(const Values& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

void read_part(const std::string& path, std::size_t start, std::size_t size, std::string& bytes) {
  bytes.resize(size);
  std::ifstream file(path, std::ios::binary);
  if (!file.seekg(static_cast<std::streamoff>(start)).read(bytes.data(), std::ssize(bytes)))
    throw std::runtime_error("cannot read " + path);
}

std::string read_whole(const std::string& path) {
  std::string bytes;
  read_part(path, 0, std::filesystem::file_size(path), bytes);
  return bytes;
}

/// A sliding shuffle buffer in front of `take`.
template <class Row>
class Shuffle {
 public:
  explicit Shuffle(std::size_t size) : size_(size) {}

  void put(Row row, const auto& take) {
    if (rows_.size() < size_) return rows_.push_back(row);
    take(std::exchange(rows_[(random_() * size_) >> 32U], row));
  }

  void drain(const auto& take) {
    std::ranges::shuffle(rows_, random_);
    std::ranges::for_each(rows_, take);
    rows_.clear();
  }

 private:
  std::size_t size_;
  std::vector<Row> rows_;
  std::mt19937 random_{std::random_device()()};
};

void scale(const std::uint8_t* bytes, std::span<float> floats) {
  for (std::size_t i = 0; i < floats.size(); ++i) floats[i] = static_cast<float>(bytes[i]) * (2.0F / 255) - 1;
}

class MnistHalf {
 public:
  MnistHalf(const std::string& images, std::size_t half) {
    std::string labels = images;
    labels.replace(labels.rfind("images-idx3"), 11, "labels-idx1");
    const std::size_t count = (std::filesystem::file_size(labels) - 8) / 2;
    read_part(images, 16 + half * count * width, count * width, images_);
    read_part(labels, 8 + half * count, count, labels_);
  }

  static std::string facts(const std::array<double, 4>& means) {
    return fmt::format(R"("mean": {}, "label": {})", (means[0] / width + 1) * 127.5, means[1]);
  }

  Sums pass(bool with_facts) {
    Sums sums{static_cast<double>(labels_.size())};
    order_.clear();
    const auto take = [this](std::size_t index) { order_.push_back(index); };
    for (std::size_t index = 0; index < labels_.size(); ++index) shuffle_.put(index, take);
    shuffle_.drain(take);
    for (std::size_t done = 0; done < order_.size(); ++done) {
      const char* soon = &images_[order_[std::min(done + 4, order_.size() - 1)] * width];
      for (std::size_t at = 0; at < width; at += 64) __builtin_prefetch(soon + at);
      const std::size_t index = order_[done];
      const std::size_t row = done % batch_size;
      const auto pixels = std::span(batch_pixels_).subspan(row * width, width);
      scale(reinterpret_cast<const std::uint8_t*>(&images_[index * width]), pixels);
      batch_labels_[row] = static_cast<std::uint8_t>(labels_[index]);
      if (!with_facts) continue;
      sums.facts[0] += sum_of(pixels);
      sums.facts[1] += batch_labels_[row];
    }
    return sums;
  }

 private:
  static constexpr std::size_t width = 784;
  static constexpr std::size_t batch_size = 128;

  std::string images_;
  std::string labels_;
  Shuffle<std::size_t> shuffle_{8192};
  std::vector<std::size_t> order_;
  std::vector<float> batch_pixels_ = std::vector<float>(batch_size * width);
  std::vector<std::int32_t> batch_labels_ = std::vector<std::int32_t>(batch_size);
};

struct Csr {
  void add(std::int32_t index, float value) {
    indices.push_back(index);
    values.push_back(value);
  }
  void end_row() { offsets.push_back(static_cast<std::int32_t>(indices.size())); }
  void clear() {
    offsets.resize(1);
    indices.clear();
    values.clear();
  }

  std::vector<std::int32_t> offsets{0};
  std::vector<std::int32_t> indices;
  std::vector<float> values;
};

/// Each moves `at` past the number and the byte that ends it.
std::int32_t parse_integer(const char*& at) {
  std::int32_t number = 0;
  for (; *at >= '0' && *at <= '9'; ++at) number = number * 10 + (*at - '0');
  ++at;
  return number;
}

float parse_float(const char*& at, const char* end) {
  const char* start = at;
  auto number = static_cast<float>(parse_integer(at));
  if (at[-1] > ' ') at = std::from_chars(start, end, number).ptr + 1;
  return number;
}

class CtrHalf {
 public:
  CtrHalf(std::string path, std::size_t half) : path_(std::move(path)) {
    const std::string whole = read_whole(path_);
    const std::size_t middle = whole.find('\n', whole.size() / 2) + 1;
    start_ = half == 0 ? 0 : middle;
    size_ = half == 0 ? middle : whole.size() - middle;
  }

  static std::string facts(const std::array<double, 4>& means) {
    return fmt::format(R"("deep": {}, "wide": {}, "weight": {}, "label": {})", means[0], means[1], means[2],
                       means[3]);
  }

  Sums pass(bool with_facts) {
    Sums sums;
    const auto end_batch = [&] {
      sums.samples += static_cast<double>(clicks_.size());
      if (with_facts) {
        sums.facts[0] += sum_of(deep_.indices);
        sums.facts[1] += sum_of(wide_.indices);
        sums.facts[2] += sum_of(wide_.values);
        sums.facts[3] += sum_of(clicks_);
      }
      deep_.clear();
      wide_.clear();
      clicks_.clear();
    };
    const auto take = [&](const char* line) {
      parse(line);
      if (clicks_.size() == 10'000) end_batch();
    };
    read_part(path_, start_, size_, text_);
    const std::string_view text = text_;
    for (std::size_t at = 0; at < size_; at = text.find('\n', at) + 1) shuffle_.put(&text[at], take);
    shuffle_.drain(take);
    end_batch();
    return sums;
  }

 private:
  void parse(const char* at) {
    const char* end = text_.data() + text_.size();
    do deep_.add(parse_integer(at), 1);
    while (at[-1] == ' ');
    do {
      const std::int32_t index = parse_integer(at);
      wide_.add(index, parse_float(at, end));
    } while (at[-1] == ' ');
    deep_.end_row();
    wide_.end_row();
    clicks_.push_back(parse_float(at, end));
  }

  std::string path_;
  std::size_t start_;
  std::size_t size_;
  std::string text_;
  Shuffle<const char*> shuffle_{500};
  Csr deep_;
  Csr wide_;
  std::vector<float> clicks_;
};

template <class Half>
void contest(const std::string& input) {
  Half first(input, 0);
  Half second(input, 1);
  const auto pass = [&](bool with_facts) {
    Sums other;
    std::jthread thread([&] { other = second.pass(with_facts); });
    Sums sums = first.pass(with_facts);
    thread.join();
    sums.samples += other.samples;
    std::ranges::transform(sums.facts, other.facts, sums.facts.begin(), std::plus());
    return sums;
  };
  Sums sums = pass(true);
  for (double& sum : sums.facts) sum /= sums.samples;
  serve([&] { return static_cast<std::uint64_t>(pass(false).samples); },
        fmt::format(R"({{"samples": {}, {}}})", sums.samples, Half::facts(sums.facts)));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view workload = argc == 3 ? argv[1] : "";
  if (workload != "mnist" && workload != "ctr")
    throw std::invalid_argument("usage: row_loops mnist|ctr INPUT");
  workload == "mnist" ? contest<MnistHalf>(argv[2]) : contest<CtrHalf>(argv[2]);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
