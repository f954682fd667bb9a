#include "command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <stdexcept>

#include <cstdio>
#include "help.hpp"
#include "invocation.hpp"
#include "misuse.hpp"
#include "output_guard.hpp"

namespace millstream::command {
namespace {

void add_flags_of_every_verb(Flags& flags) {
  flags.list_under(headings::general);
  if (flags.find("--threads") == nullptr) {
    flags
        .number("--threads,--trainer_count", flags.common().threads,
                "Sets the number of threads. With 0, there is one for each available core.", {0, 1024})
        .incidental();
  }
  flags.toggle("--json", flags.common().json, "Prints the result as one JSON object.")
      .shown_default("")
      .unsaved();
}

/// The words after the program's name. `help train` is taken for `train --help`.
Words arguments_in(int argc, const char* const* argv) {
  Words arguments(argv + std::min(argc, 1), argv + argc);
  if (!arguments.empty() && arguments.front() == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  return arguments;
}

void note_what_inputs_are_for(const Flags& flags) {
  for (const Flag& flag : flags.all()) {
    if (!flag.is_input()) continue;
    for (const std::string& path : flag.values()) flags.common().input_hints.emplace(path, flag.hint());
  }
}

}  // namespace

CommandLine::CommandLine(const std::vector<Verb>& verbs, Common& common)
    : app_(std::make_unique<CLI::App>("Millstream runs fast and exactly repeatable input pipelines, and "
                                      "trains models on them. To see it at work, run `millstream demo`.",
                                      "millstream")) {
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
  const Words arguments = arguments_in(argc, argv);
  try {
    app_->parse(Words(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    const Declared* declared = chosen();
    const std::string help =
        declared != nullptr ? declared->flags.help() : help_on_commands(chosen_in(*app_));
    std::fputs(help.c_str(), stdout);
    return nullptr;
  } catch (const CLI::Success& request) {
    app_->exit(request);
    return nullptr;
  } catch (const CLI::ArgumentMismatch& error) {
    refuse_number_of_values(checked_choice(arguments).flags, error.what());
  } catch (const CLI::RequiredError& error) {
    expect_required_flags(checked_choice(arguments).flags);
    throw std::invalid_argument(error.what());
  } catch (const CLI::ParseError& error) {
    checked_choice(arguments);
    throw std::invalid_argument(error.what());
  }

  auto& [app, flags, action] = checked_choice(arguments);
  note_what_inputs_are_for(flags);
  flags.settle();
  guard_outputs(flags);
  flags.common().invocation = invocation_of(full_name_of(*app), flags);
  flags.common().phrasebook = phrasebook_of(flags);
  return action;
}

CommandLine::Declared* CommandLine::chosen() {
  const auto declared = std::ranges::find(declared_, &chosen_in(*app_), &Declared::app);
  return declared == declared_.end() ? nullptr : &*declared;
}

CommandLine::Declared& CommandLine::checked_choice(const Words& arguments) {
  expect_a_command(*app_);
  Declared* declared = chosen();
  if (declared == nullptr) throw std::logic_error(full_name_of(chosen_in(*app_)) + " does nothing");
  refuse_leftovers(*declared->app, declared->flags, arguments);
  return *declared;
}

}  // namespace millstream::command
