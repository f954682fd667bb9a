#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "millstream/datasets/label_list.hpp"
#include "millstream/readers/rendered_words.hpp"
#include "millstream/tasks/ctr.hpp"
#include "millstream/tasks/gnr.hpp"
#include "millstream/tasks/mlp.hpp"
#include "millstream/tasks/ocr.hpp"
#include "millstream/trainer/ranks.hpp"
#include "output/outputs.hpp"
#include "output/report.hpp"
#include "training/training_flags.hpp"

// Each command is a struct of its flags, with their defaults, and a function that runs it.
namespace millstream::command {

struct Common {
  OpenOptions open() const;
  /// Settles `device`. If CUDA cannot be used, "auto" gives the CPU and "cuda" an Error.
  NetworkOptions network() const;
  /// Leaves out the advice to use a cache, if the command has none.
  Profile advisable(Profile profile) const;
  /// Whether --on-error skip would get past the error.
  bool could_skip(const Error& error) const;
  std::string hint_for(const Error& error) const;
  /// Whether this process is the one that logs and saves.
  bool leads() const { return ranks.rank() == 0; }
  /// "rank 2: ", if there are several.
  std::string speaker() const;
  /// For a file that each rank writes one of.
  std::string own_file(const std::string& path) const;

  std::uint64_t seed = 0;
  int threads = 0;
  std::string device = "auto";
  bool json = false;
  Ranks ranks;

  std::size_t memory = 0;
  std::optional<std::string> cache;  ///< A folder, or empty for memory.
  bool has_cache_flag = false;
  std::string on_error = "fail";
  double max_skipped = OpenOptions().max_skipped;
  std::string quarantine;
  LabelListOptions list;
};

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
  std::string from;
  std::string format;  ///< By default, that of `out`.
  DictionaryOptions options;
};

struct Check {
  std::vector<std::string> lists;
  std::vector<std::string> test;
  std::string dict;
  ResizeOptions image = OcrBatchOptions().image;
  OcrArchitecture architecture;
  std::uint64_t rare_below = 5;
  std::uint64_t show = 10;
};

/// The flags that make a `read` into a `profile`.
struct Profiling {
  double seconds = 3;  ///< Of each trial; 0 is no limit.
  double step_ms = 0;
  std::vector<int> threads{0};
  ProfileFiles files;
  std::string input;  ///< As the command line names it.
};

/// The flags of every kind of `read` and `profile`.
struct Reading {
  Device target() const;
  /// Throws an Error if `input` is a pipe, and would be read more than once.
  void expect_fit(const std::string& input) const;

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
  std::optional<Profiling> profiling;
};

struct ReadOcr {
  std::string list;
  std::string dict;
  ResizeOptions image = OcrBatchOptions().image;
  bool augment = false;
  Reading reading;
};

struct ReadImages {
  std::vector<std::string> inputs;
  ResizeOptions image;
  bool augment = false;
  bool exact = false;
  Reading reading;
};

struct ReadMnist {
  std::string images;
  Reading reading;
};

struct ReadCtr {
  std::string lines;
  std::string meta;
  Reading reading;
};

struct ReadGnr {
  std::string samples;
  Reading reading;
};

/// The flags that `synth` and `train ocr` render words by.
struct Rendering {
  RenderOptions options(const Common& common) const;

  std::string words;
  RenderOptions look = {.fonts = default_fonts()};
};

struct Synth {
  std::string out;
  Rendering rendering;
};

struct PrepareAvazu {
  std::string csv;
  std::string out;
  std::string preset;
  AvazuOptions options;
};

struct PrepareSquad {
  SquadFiles files;
  SquadOptions options;
  std::string folder;  ///< Holds train.json and dev.json.
  std::string out;
};

struct TrainOcr {
  Training training{.batch_size = 16, .shuffle = shuffle_all, .log_period = 50};
  std::vector<std::string> lists;  ///< In place of the one that `training` has.
  std::string dict;
  OcrSettings model;
  bool augment = false;
  Rendering rendering;
  double rendered_weight = 1;
};

struct TrainMlp {
  static TrainMlp graph() {
    return {{.batch_size = 100, .shuffle = shuffle_all, .optimizer = "sgd", .learning_rate = 0.01},
            {.graph = true, .hidden = {100, 100}}};
  }

  Training training{.batch_size = 128, .shuffle = shuffle_all, .learning_rate = 2e-3};
  MlpSettings model;
  std::string task = "train";
  std::string topology = "trainer_config.bin";
};

struct TrainCtr {
  Training training{.batch_size = 256, .shuffle = 100'000, .optimizer = "adagrad", .learning_rate = 0.05};
  std::string meta;
  std::string prefix;
  std::string model_type = "classification";
  bool as_published = false;
};

struct TrainGnr {
  Training training{.batch_size = 32, .shuffle = shuffle_all};
  GnrArchitecture model;
};

/// How the OCR model's output becomes text.
struct Decoding {
  std::optional<int> beam;
  std::string lexicon;
};

struct Eval {
  std::string checkpoint;
  std::string input;
  Decoding decoding;
  std::size_t mistakes = 0;
  std::size_t batch_size = 0;  ///< Left to the model.
  std::string glove;
};

struct Infer {
  std::string checkpoint;
  std::string input;
  std::string out;
  std::string preset;
  Decoding decoding;
  std::size_t batch_size = 0;  ///< Left to the model.

  std::string context;
  std::string question;
  std::size_t top = 5;
  std::string glove;

  // PaddlePaddle's programs need these, and a checkpoint does not.
  std::optional<ops::Window> image_shape;
  std::string dict;
  std::string meta;
  std::string model_type;
};

struct Inspect {
  std::string checkpoint;
  std::string topology;
  std::string format = "json";
  std::string matrices;
};

struct Doctor {};

using Command =
    std::variant<Demo, Dict, Check, ReadOcr, ReadImages, ReadMnist, ReadCtr, ReadGnr, Synth, PrepareAvazu,
                 PrepareSquad, TrainOcr, TrainMlp, TrainCtr, TrainGnr, Eval, Infer, Inspect, Doctor>;

Report run(const Demo& flags, const Common& common);
Report run(const Dict& flags, const Common& common);
Report run(const Check& flags, const Common& common);
Report run(const ReadOcr& flags, const Common& common);
Report run(const ReadImages& flags, const Common& common);
Report run(const ReadMnist& flags, const Common& common);
Report run(const ReadCtr& flags, const Common& common);
Report run(const Synth& flags, const Common& common);
Report run(const PrepareAvazu& flags, const Common& common);
Report run(const TrainOcr& flags, const Common& common);
Report run(const TrainMlp& flags, const Common& common);
Report run(const TrainCtr& flags, const Common& common);
Report run(const ReadGnr& flags, const Common& common);
Report run(const PrepareSquad& flags, const Common& common);
Report run(const TrainGnr& flags, const Common& common);
Report run(const Eval& flags, const Common& common);
Report run(const Infer& flags, const Common& common);
Report run(const Inspect& flags, const Common& common);
Report run(const Doctor& flags, const Common& common);

}  // namespace millstream::command
