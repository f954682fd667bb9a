#include "command_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <stdexcept>

#include "invocation.hpp"
#include "output_guard.hpp"

namespace millstream::command {
namespace {

void add_flags_of_every_verb(Flags& flags) {
  flags.list_before();
  if (flags.find("--threads") == nullptr) {
    flags
        .number("--threads,--trainer_count", flags.common().threads, "Threads; 0 is one per available core",
                {0, 1024})
        .incidental();
  }
  flags.toggle("--json", flags.common().json, "Print the result as one JSON object")
      .shown_default("")
      .unsaved();
}

[[noreturn]] void ask_for_a_verb_after(const CLI::App& app) {
  const std::vector<const CLI::App*> verbs = app.get_subcommands({});
  Words choices(verbs.size());
  std::ranges::transform(verbs, choices.begin(), &CLI::App::get_name);
  throw std::invalid_argument(
      fmt::format("'{}' must be followed by one of: {}", app.get_name(), fmt::join(choices, ", ")));
}

}  // namespace

CommandLine::CommandLine(const std::vector<Verb>& verbs, Common& common)
    : app_(std::make_unique<CLI::App>(
          "Fast, exactly repeatable input pipelines, and a trainer that runs on them.", "millstream")) {
  app_->set_version_flag("--version", "millstream " MILLSTREAM_VERSION);
  app_->require_subcommand(0, 1);
  declare(*app_, verbs, common);
}

CommandLine::~CommandLine() = default;

void CommandLine::declare(CLI::App& parent, const std::vector<Verb>& verbs, Common& common) {
  for (const Verb& verb : verbs) {
    CLI::App& app = *parent.add_subcommand(verb.name, verb.summary);
    declare(app, verb.verbs, common);
    if (!verb.declare) continue;
    Declared& declared = declared_.emplace_back(app, common);
    declared.action = verb.declare(declared.flags);
    add_flags_of_every_verb(declared.flags);
  }
}

Action CommandLine::parse(int argc, const char* const* argv) {
  try {
    app_->parse(argc, argv);
  } catch (const CLI::Success& request) {
    app_->exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(error.what());
  }

  const CLI::App* last = app_.get();
  Words verb{last->get_name()};
  while (!last->get_subcommands().empty()) {
    last = last->get_subcommands().front();
    verb.push_back(last->get_name());
  }
  const auto chosen = std::ranges::find(declared_, last, &Declared::app);
  if (chosen == declared_.end()) ask_for_a_verb_after(*last);
  Flags& flags = chosen->flags;
  flags.settle();
  guard_outputs(flags);
  flags.common().invocation = invocation_of(fmt::to_string(fmt::join(verb, " ")), flags);
  flags.common().phrasebook = phrasebook_of(flags);
  return chosen->action;
}

}  // namespace millstream::command
