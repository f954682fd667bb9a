#include "flags.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stdexcept>

#include "output/shell.hpp"

namespace millstream::command {
namespace {

constexpr std::string_view trainer_count = "--trainer_count";

/// The arguments without that flag, if they have it.
std::optional<std::string> without_trainer_count(std::span<const char* const> arguments) {
  std::vector<std::string> words;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view word = arguments[i];
    if (!word.starts_with(trainer_count)) words.push_back(for_a_shell(word));
    if (word == trainer_count) ++i;
  }
  if (words.size() == arguments.size()) return std::nullopt;
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace

Flag& add_preset(Flags& flags, std::string& preset, const Words& names) {
  return flags
      .choice("--preset", preset,
              "Takes the settings, log lines and checkpoint names of PaddlePaddle's program, and keeps every "
              "checkpoint. Other flags override it.",
              names)
      .under(headings::paddle)
      .incidental();
}

void add_use_gpu(Flags& flags, const std::function<void(const std::string&)>& choose) {
  const auto set = [choose](bool wanted) { choose(wanted ? "cuda" : "cpu"); };
  flags
      .parsed_truth("--use_gpu", set,
                    "Stands for --device cuda if it is true, and for --device cpu if it is false.")
      .under(headings::paddle)
      .unsaved();
}

void refuse_trainer_count_on_gpus(const Common& common, std::span<const char* const> arguments) {
  const auto line = without_trainer_count(arguments);
  if (!line || common.threads <= 1 || common.ranks.count() > 1 || common.device == "cpu") return;
  if (common.device == "cuda" || Device::best() != Device::cpu()) {
    throw std::invalid_argument(
        fmt::format("each GPU needs a process of its own, so in place of {} run: mpirun -np {} {}",
                    trainer_count, common.threads, *line));
  }
}

}  // namespace millstream::command
