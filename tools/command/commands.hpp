#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "millstream/readers/rendered_words.hpp"
#include "millstream/tasks/ocr.hpp"
#include "report.hpp"

// Each command is a struct of its flags, with their defaults, and a function that runs it.
namespace millstream::command {

struct Common {
  OpenOptions open() const;
  /// Settles `device`. If CUDA cannot be used, "auto" gives the CPU and "cuda" an Error.
  NetworkOptions network() const;

  std::uint64_t seed = 0;
  int threads = 0;
  std::string device = "auto";
  bool json = false;

  std::size_t memory = 0;
  std::optional<std::string> cache;  ///< A folder, or empty for memory.
  std::string on_error = "fail";
  double max_skipped = OpenOptions().max_skipped;
  std::string quarantine;
};

/// Throws an Error if `folder` already holds `name`.
void refuse_to_overwrite(const std::filesystem::path& folder, const char* name);

constexpr std::size_t shuffle_all = std::numeric_limits<std::size_t>::max();

/// DejaVu Sans, Serif and Sans Mono, where Debian puts them.
std::vector<std::filesystem::path> default_fonts();

struct Demo {
  std::string out;
  std::vector<std::filesystem::path> fonts = default_fonts();
};

struct Dict {
  std::vector<std::string> lists;
  std::string out;
};

/// The flags of every kind of `read`.
struct Reading {
  Device target() const;

  std::string npy;
  std::string sheet;
  std::string font = default_fonts().front();
  std::string position;
  std::string device = "cpu";
  std::size_t batch_size = 64;
  std::size_t shuffle = 1;
  std::uint64_t pass = 0;
  std::uint64_t passes = 1;
  std::optional<std::uint64_t> max_batches;
};

struct ReadOcr {
  std::string list;
  std::string dict;
  ResizeOptions image = OcrBatchOptions().image;
  Reading reading;
};

struct ReadImages {
  std::vector<std::string> inputs;
  ResizeOptions image;
  bool augment = false;
  bool exact = false;
  Reading reading;
};

struct Synth {
  std::string out;
  RenderOptions words = {.fonts = default_fonts()};
};

struct Train {
  std::string train;
  std::string test;
  std::string out;
  std::string dict;
  OcrSettings model;
  std::size_t batch_size = 16;
  std::size_t shuffle = shuffle_all;
  std::int64_t passes = 10;
  std::string optimizer = "adam";
  double learning_rate = 1e-3;
  std::optional<double> momentum;
  std::string schedule = "cosine";
  std::int64_t log_period = 50;
};

struct Eval {
  std::string checkpoint;
  std::string list;
  std::size_t batch_size = 32;
};

struct Infer {
  std::string checkpoint;
  std::string input;
  std::size_t batch_size = 32;
};

struct Doctor {};

using Command = std::variant<Demo, Dict, ReadOcr, ReadImages, Synth, Train, Eval, Infer, Doctor>;

Report run(const Demo& flags, const Common& common);
Report run(const Dict& flags, const Common& common);
Report run(const ReadOcr& flags, const Common& common);
Report run(const ReadImages& flags, const Common& common);
Report run(const Synth& flags, const Common& common);
Report run(const Train& flags, const Common& common);
Report run(const Eval& flags, const Common& common);
Report run(const Infer& flags, const Common& common);
Report run(const Doctor& flags, const Common& common);

}  // namespace millstream::command
