#include "misuse.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>

#include "help.hpp"
#include "millstream/tasks/text_scores.hpp"

namespace millstream::command {
namespace {

/// Whether other trainers have `word` for our command or flag `name`.
bool is_their_word_for(const std::string& name, const std::string& word) {
  static const std::map<std::string, Words> theirs{
      {"batch-size", {"b", "batch", "bs"}},
      {"device", {"cuda", "gpu", "gpus"}},
      {"dict", {"charset", "dictionary", "vocab"}},
      {"eval", {"evaluate", "score", "test", "val"}},
      {"image-shape", {"image-size", "img-size", "imgsz", "resize", "size"}},
      {"infer", {"inference", "predict"}},
      {"init", {"checkpoint", "pretrained", "weights"}},
      {"l2", {"wd", "weight-decay"}},
      {"label", {"target"}},
      {"learning-rate", {"lr", "rate"}},
      {"out", {"o", "out-dir", "outdir", "output", "output-dir", "save-dir"}},
      {"passes", {"epoch", "epochs", "max-epochs", "num-epochs"}},
      {"test", {"dev", "eval", "val", "valid", "validation"}},
      {"threads", {"j", "jobs", "num-threads", "num-workers", "workers"}},
      {"train", {"data", "dataset", "fit", "input"}}};
  return theirs.contains(name) && std::ranges::count(theirs.at(name), word) > 0;
}

/// The one of `names` that `word` probably stands for, or an empty string.
std::string meant_by(std::string word, const Words& names) {
  if (std::ranges::any_of(word, [](unsigned char c) { return c > 127; })) return "";
  std::ranges::replace(word, '_', '-');
  std::string nearest;
  double least_edits = 0.3;  // For each letter.
  for (const std::string& name : names) {
    if (is_their_word_for(name, word) || std::ranges::is_permutation(word, name)) return name;
    if (const double edits = edit_scores(word, name).values().at("error"); edits < least_edits) {
      least_edits = edits;
      nearest = name;
    }
  }
  return nearest;
}

Words commands_after(const CLI::App& parent) {
  const std::vector<const CLI::App*> commands = parent.get_subcommands({});
  Words names(commands.size());
  std::ranges::transform(commands, names.begin(), &CLI::App::get_name);
  return names;
}

std::string what_must_follow(const CLI::App& parent) {
  return fmt::format("'{}' must be followed by one of: {}", parent.get_name(),
                     fmt::join(commands_after(parent), ", "));
}

Words leftovers_of(const CLI::App& command) {
  Words words = command.remaining();
  std::erase(words, "--");
  return words;
}

bool looks_like_a_flag(const std::string& word) { return word.size() > 1 && word.front() == '-'; }

/// `word` stands where a command should follow `parent`.
[[noreturn]] void refuse_as_a_command(const std::string& word, const CLI::App& parent) {
  const CLI::App& chosen = chosen_in(parent);
  const Words after_chosen = commands_after(chosen);
  if (looks_like_a_flag(word)) {
    throw Misuse(fmt::format("{} comes before the command's name is complete", word),
                 after_chosen.empty() ? fmt::format("put the flags after '{}'", full_name_of(chosen))
                                      : what_must_follow(chosen));
  }
  const std::string cause = fmt::format("'{}' has no command '{}'", full_name_of(parent), word);
  if (std::ranges::count(after_chosen, word) > 0)
    throw Misuse(cause, fmt::format("did you mean '{} {}'?", full_name_of(chosen), word));
  if (const std::string meant = meant_by(word, commands_after(parent)); !meant.empty())
    throw Misuse(cause, fmt::format("did you mean '{} {}'?", full_name_of(parent), meant));
  throw Misuse(cause, what_must_follow(parent));
}

std::string usage_hint(const Flags& flags) {
  return fmt::format("the usage is '{}', and --help lists the flags", flags.usage());
}

[[noreturn]] void refuse_as_a_flag(const std::string& word, const CLI::App& command, const Flags& flags) {
  const std::string typed = word.substr(0, word.find('='));
  Words names;
  for (const Flag& flag : flags.all()) {
    if (!flag.is_positional()) names.push_back(flag.name());
    if (!flag.negation().empty()) names.push_back(flag.negation().substr(2));
  }
  const std::string meant = meant_by(typed.substr(typed.starts_with("--") ? 2 : 1), names);
  throw Misuse(fmt::format("'{}' has no flag {}", full_name_of(command), typed),
               meant.empty() ? usage_hint(flags) : fmt::format("did you mean --{}?", meant));
}

}  // namespace

const CLI::App& chosen_in(const CLI::App& program) {
  return program.get_subcommands().empty() ? program : chosen_in(*program.get_subcommands().front());
}

void expect_a_command(const CLI::App& program) {
  if (commands_after(program).empty()) return;
  if (const Words words = leftovers_of(program); !words.empty()) refuse_as_a_command(words.front(), program);
  if (program.get_subcommands().empty()) throw std::invalid_argument(what_must_follow(program));
  expect_a_command(*program.get_subcommands().front());
}

void refuse_leftovers(const CLI::App& command, Flags& flags, const Words& arguments) {
  const Words words = leftovers_of(command);
  if (words.empty()) return;
  if (const auto flag = std::ranges::find_if(words, looks_like_a_flag); flag != words.end())
    refuse_as_a_flag(*flag, command, flags);
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const Flag* before = arguments[i] == words.front() ? flags.find(arguments[i - 1]) : nullptr;
    if (before != nullptr && before->is_toggle()) {
      throw Misuse(fmt::format("{} takes no value, but '{}' follows it", arguments[i - 1], arguments[i]),
                   before->hint());
    }
  }
  throw Misuse(fmt::format("the argument '{}' is one too many, or lacks its flag", words.front()),
               usage_hint(flags));
}

void expect_required_flags(const Flags& flags) {
  for (const Flag& flag : flags.all()) {
    if (flag.is_required() && !flag.given()) throw Misuse(flag.label() + " is required", flag.hint());
  }
}

void refuse_number_of_values(Flags& flags, const std::string& complaint) {
  const Flag* flag = flags.find(complaint.substr(0, complaint.find(':')));
  if (flag == nullptr) throw std::invalid_argument(complaint);
  if (flag->values().size() > 1 && !flag->synopsis().ends_with("..."))
    throw Misuse(flag->label() + " is given more than once", "give it one value");
  throw Misuse(flag->label() + " needs a value", flag->hint());
}

}  // namespace millstream::command
