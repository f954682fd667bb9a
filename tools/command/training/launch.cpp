#include "launch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>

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

std::string for_a_shell(std::string_view word) {
  constexpr std::string_view harmless =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=@_";
  if (!word.empty() && word.find_first_not_of(harmless) == std::string_view::npos) return std::string(word);
  std::string quoted(1, '\'');
  for (const char& c : word) quoted += c == '\'' ? std::string_view(R"('\'')") : std::string_view(&c, 1);
  return quoted + '\'';
}

void join_ranks(Common& common) {
  common.ranks = Ranks::join();
  if (!common.leads()) silence_log();
  const char* world = secure_getenv("WORLD_SIZE");
  if (common.ranks.count() == 1 && secure_getenv("RANK") != nullptr && world != nullptr &&
      std::string_view(world) != "1") {
    throw Error(
        fmt::format(
            "RANK is set and WORLD_SIZE is {}, as under torchrun, whose processes cannot train together here",
            world),
        "launch with mpirun or srun; to train a model in each process, unset WORLD_SIZE");
  }
}

void refuse_trainer_count_on_gpus(const Invocation& invocation, std::span<const char* const> arguments) {
  if (!std::visit([](const auto& flags) { return requires { flags.training; }; }, invocation.command)) return;
  const Common& common = invocation.common;
  const auto line = without_trainer_count(arguments);
  if (!line || common.threads <= 1 || common.ranks.count() > 1 || common.device == "cpu") return;
  if (common.device == "cuda" || Device::best() != Device::cpu()) {
    throw std::invalid_argument(
        fmt::format("each GPU needs a process of its own, so in place of {} run: mpirun -np {} {}",
                    trainer_count, common.threads, *line));
  }
}

}  // namespace millstream::command
