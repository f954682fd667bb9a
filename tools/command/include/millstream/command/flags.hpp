#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "millstream/command/common.hpp"
#include "millstream/command/outputs.hpp"

// The parser takes long to compile, and these classes keep it out of the files that declare flags.
namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace millstream::command {

/// Words of a command line, such as the values of one flag.
using Words = std::vector<std::string>;

/// A value for a flag that comes from a settings file, a preset or a checkpoint.
struct Setting {
  std::string name;    ///< The flag's name, without its leading dashes.
  Words values;        ///< The values as they would be typed. Only a list has more than one.
  std::string origin;  ///< Where the value came from, for error messages, such as `run.toml:3`.
};

/// The whole numbers that a flag accepts. Both bounds are included.
struct Range {
  std::uint64_t least = 1;
  std::uint64_t most = std::numeric_limits<int>::max();
};

/// The headings that the help of several commands has. They follow a command's own headings, in this order.
namespace headings {
inline constexpr const char* lists = "Label lists";
inline constexpr const char* optimizer = "The optimizer";
inline constexpr const char* progress = "Logs, tests and checkpoints";
inline constexpr const char* reading = "Memory and bad samples";
inline constexpr const char* general = "General";
inline constexpr const char* paddle = "For PaddlePaddle's programs";
}  // namespace headings

/// One flag or positional argument of a command. `Flags` makes it, and its setters can be chained.
class Flag {
 public:
  /// What `train` does with the flag's value.
  enum class Role : std::uint8_t {
    decisive,    ///< The value is saved with the run, and a resumed run must have the same value.
    incidental,  ///< The value is saved, but may change on resuming. Every path is incidental.
    unsaved,     ///< The value is not saved with the run.
  };

  /// For use by `Flags`. `names` has commas between the names.
  Flag(CLI::Option* option, const std::string& names);

  /// Refuses a command line that lacks this flag.
  Flag& required();
  /// Shows the flag in the usage line, although it may be left out, as when a settings file gives it.
  Flag& in_usage();
  /// Refuses this flag unless the flag `other`, which must have been added, is given too.
  Flag& needs(const std::string& other);
  /// Refuses this flag together with the flag `other`, which must have been added.
  Flag& excludes(const std::string& other);
  /// Replaces the flag's description. Its first sentence is also the hint when the flag is misused.
  Flag& help(const std::string& text);
  /// Adds sentences to the flag's description.
  Flag& more_help(const std::string& text);
  /// Lists the flag under this heading in the help.
  Flag& under(const std::string& heading);
  /// Sets the word that stands for the value in the help. `FILE`, `DIR` and `PATH` also mark the flag as an
  /// input, which no output may replace.
  Flag& placeholder(const std::string& text);
  /// Sets the default as it would be typed. The help shows this text, and **a run's settings store it**. A
  /// flag whose default is empty is stored only when it is given.
  Flag& shown_default(const std::string& text);
  /// Replaces the help's sentence on the default, and changes nothing that a run stores.
  Flag& default_help(const std::string& sentence);
  /// Refuses a number outside these bounds, which are included. It is for flags made by `Flags::real`.
  Flag& within(double least, double most);
  /// Rewrites the typed text before any check, so that each value has one spelling in a run's settings.
  Flag& spelling(const std::function<std::string(std::string)>& spell);
  /// Lets commas separate the values of a list.
  Flag& with_commas();
  /// Makes a list take only the next word, so that a positional argument can follow it.
  Flag& in_one_word();
  /// Lists the flag under "Outputs", and refuses a file that exists and is not an output of this kind.
  Flag& writes(const Output& kind);
  /// Allows an output to replace the input that this flag names.
  Flag& replaceable();
  /// Allows a resumed run to change the flag's value.
  Flag& incidental();
  /// Keeps the flag out of a run's settings.
  Flag& unsaved();
  /// Makes `train` refuse this flag unless `other` is set, on the command line or elsewhere.
  Flag& idle_without(const std::string& other);

  /// The name under which a run's settings store the flag, without dashes.
  std::string name() const;
  /// The spelling that turns a toggle off, such as `--no-augment`, or an empty string.
  const std::string& negation() const { return negation_; }
  /// The name that the help and messages use, such as `--out` or `CHECKPOINT`.
  std::string label() const;
  /// The label and the placeholder, such as `--out DIR`.
  std::string synopsis() const;
  /// The synopsis and the first sentence of the description, for the hint of an error message.
  std::string hint() const;
  /// Whether the flag has a value, from the command line or from a `Setting`.
  bool given() const { return !values().empty(); }
  /// The values that were given, in their checked spelling.
  const Words& values() const;
  /// The values with commas between them, or the default if none was given.
  std::string value() const;
  /// The default as it would be typed, or an empty string.
  std::string shown_default() const;
  /// The word that stands for the value in the help.
  std::string placeholder() const;
  bool is_positional() const;
  bool is_required() const;
  /// Whether the flag takes no value.
  bool is_toggle() const;
  /// Whether another flag that excludes this one is given.
  bool is_excluded() const;
  /// Whether the flag names files or folders that the command reads.
  bool is_input() const;
  /// Whether an output may replace the input that this flag names.
  bool is_replaceable() const { return replaceable_; }
  /// The kind of output that the flag names, if it names an output.
  const std::optional<Output>& output() const { return output_; }
  /// What `train` does with the flag's value.
  Role role() const;
  /// The flag without which `train` refuses this one, or an empty string.
  const std::string& idle_without() const { return idle_without_; }
  /// The heading that the help lists the flag under.
  std::string heading() const;

  /// Acts as if the flag had been typed with these values. `name` tells a toggle's `no-` form from its plain
  /// one. Throws `std::invalid_argument` for a wrong value.
  void give(const Words& values, const std::string& name = "");

 private:
  friend class Flags;

  std::string sentences_on_values() const;

  CLI::Option* option_;
  Words names_;
  std::string negation_;
  Words choices_;
  std::string bounds_;
  std::optional<std::string> default_help_;
  std::string heading_;
  bool in_usage_ = false;
  std::optional<Output> output_;
  bool replaceable_ = false;
  Role role_ = Role::decisive;
  std::string idle_without_;
};

/// The flags and the help of one command, such as `train ocr`.
///
/// Each function that adds a flag takes the flag's names with commas between them, the variable that gets
/// its value, and a description. What the variable holds at that moment is the default. A first name without
/// dashes makes a positional argument. The help adds the default, the choices and the other names to the
/// description.
///
///     auto& hidden = flags.keep(64);
///     flags.number("--hidden", hidden, "Sets the number of units in the hidden layer.", {1, 4096});
class Flags {
 public:
  /// For use by the program, which makes one for each command.
  Flags(CLI::App& verb, Common& common);
  Flags(const Flags&) = delete;
  Flags& operator=(const Flags&) = delete;

  /// The last word of the command, such as the model's name after `train`.
  const std::string& verb() const;
  /// The variables of the flags that many commands share.
  Common& common() const { return *common_; }

  /// Makes a variable that lives until the command has run, for a flag's value.
  template <class T>
  T& keep(T value = {}) {
    return *static_cast<T*>(kept_.emplace_back(std::make_shared<T>(std::move(value))).get());
  }

  /// Adds a flag that takes a whole number within `range`.
  template <std::integral T>
  Flag& number(const char* names, T& value, const char* help, Range range = {}) {
    return whole(
               names, [&value](std::uint64_t number) { value = static_cast<T>(number); }, help, range)
        .shown_default(std::to_string(value));
  }
  /// Adds a flag that takes a whole number within `range`, and has no default.
  template <std::integral T>
  Flag& number(const char* names, std::optional<T>& value, const char* help, Range range = {}) {
    return whole(names, [&value](std::uint64_t number) { value = static_cast<T>(number); }, help, range);
  }
  /// Adds a flag that takes whole numbers with commas between them.
  Flag& numbers(const char* names, std::vector<int>& values, const char* help, Range range = {});
  /// Adds a flag that takes any finite number.
  Flag& real(const char* names, double& value, const char* help);
  /// Adds a flag that takes a size in bytes, such as `512M`, of at least `1M`.
  Flag& bytes(const char* names, std::size_t& value, const char* help);
  /// Adds a flag that takes no value. A name such as `!--no-augment` turns it off.
  Flag& toggle(const char* names, bool& value, const char* help);
  /// Adds a flag that takes any text.
  Flag& text(const char* names, std::string& value, const char* help);
  /// Adds a flag that takes one or more texts.
  Flag& texts(const char* names, Words& values, const char* help);
  /// Adds a flag that takes one of `choices`.
  Flag& choice(const char* names, std::string& value, const char* help, const Words& choices);

  /// Adds a flag that takes one of the keys of `choices`, and stores the value that the key maps to.
  template <class T>
  Flag& choice_of(const char* names, T& value, const char* help, const std::map<std::string, T>& choices) {
    Words words;
    std::string chosen;
    for (const auto& [word, meaning] : choices) {
      words.push_back(word);
      if (meaning == value) chosen = word;
    }
    const auto set = [&value, choices](const std::string& word) { value = choices.at(word); };
    return among(words, parsed(names, set, help)).shown_default(chosen);
  }

  /// Adds a flag that takes a name which may not be empty. For an input, `placeholder` is `FILE`, `DIR` or
  /// `PATH`.
  Flag& path(const char* names, std::string& path, const char* placeholder, const char* help);
  /// Adds a flag that takes the paths of one or more inputs.
  Flag& paths(const char* names, const std::function<void(const Words&)>& set, const char* help);
  /// Adds a flag that takes the path of an output of this kind.
  Flag& output(const char* names, std::string& path, const Output& kind, const char* help);

  /// Adds a flag whose value `set` parses. `set` throws `std::invalid_argument` for a wrong value.
  Flag& parsed(const char* names, const std::function<void(const std::string&)>& set, const char* help);
  /// Adds a flag with one or more values, which `set` parses. It throws `std::invalid_argument` for a wrong
  /// value.
  Flag& parsed_list(const char* names, const std::function<void(const Words&)>& set, const char* help);
  /// Adds a flag that takes a word for true or false, such as `True` or `0`.
  Flag& parsed_truth(const char* names, const std::function<void(bool)>& set, const char* help);

  /// Adds a paragraph to the help's account of what the command does.
  void describe(const std::string& paragraph) { paragraphs_.push_back(paragraph); }
  /// Adds an example to the help. `arguments` are the words that follow the command's name.
  void add_example(const std::string& arguments) { examples_.push_back(arguments); }
  /// Adds sentences to the help's account of the keys that `--json` prints.
  void describe_result(const std::string& sentences) { result_.push_back(sentences); }
  /// Lists the flags that are added from now on under this heading. An empty heading is the first, "Flags".
  void list_under(const std::string& heading) { heading_ = heading; }

  /// The command with its arguments and required flags, such as `millstream eval CHECKPOINT INPUT [FLAGS]`.
  std::string usage() const;
  /// The text that `--help` prints.
  std::string help() const;

  /// The flags in the order in which they were added.
  const std::list<Flag>& all() const { return flags_; }
  /// Finds a flag by any of its names, with its dashes. Returns null if there is no such flag.
  Flag* find(const std::string& name);
  /// Finds a flag by any of its names, with its dashes. Throws `std::logic_error` if there is no such flag.
  Flag& operator[](const std::string& name);
  /// Gives the settings to the flags that have no value yet. Throws `std::invalid_argument`, which names the
  /// origin, for a wrong setting.
  void fill_in(const std::vector<Setting>& settings);

  /// Adds a step that completes or checks the values once the command line has been read. Steps run in the
  /// order in which they were added, and only if this command is chosen.
  void once_parsed(std::function<void()> step) { steps_.push_back(std::move(step)); }
  /// Runs the steps that `once_parsed` has added.
  void settle() const;

 private:
  Flag& add(CLI::Option* option, const char* names);
  Flag& whole(const char* names, const std::function<void(std::uint64_t)>& set, const char* help,
              Range range);
  static Flag& bounded(Range range, Flag& flag);
  static Flag& among(const Words& choices, Flag& flag);
  std::string description_of(const Flag& flag) const;

  CLI::App* verb_;
  Common* common_;
  std::list<Flag> flags_;
  std::string heading_;
  Words paragraphs_;
  Words examples_;
  Words result_;
  std::vector<std::shared_ptr<void>> kept_;
  std::vector<std::function<void()>> steps_;
};

/// Parses plain decimal digits. Returns nothing for any other text, such as `-1`, or for too large a number.
std::optional<std::uint64_t> to_number(std::string_view text);

}  // namespace millstream::command
