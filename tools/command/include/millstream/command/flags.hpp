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

using Words = std::vector<std::string>;

/// A flag's value from elsewhere than the command line.
struct Setting {
  std::string name;
  Words values;        ///< As they would be typed. Only a list has more than one.
  std::string origin;  ///< "run.toml:3"
};

/// The whole numbers that a flag takes.
struct Range {
  std::uint64_t least = 1;
  std::uint64_t most = std::numeric_limits<int>::max();
};

/// One flag or positional argument of a verb. `Flags` makes them.
class Flag {
 public:
  /// What `train` does with the value.
  enum class Role : std::uint8_t {
    decisive,    ///< It is saved with the run, and a resumed run must have the same.
    incidental,  ///< It is saved, but may change. So it is with every file, which counts by its contents.
    unsaved,
  };

  explicit Flag(CLI::Option* option) : option_(option) {}

  Flag& required();
  Flag& needs(const std::string& other);
  Flag& excludes(const std::string& other);
  Flag& help(const std::string& text);
  /// What stands for the value in the help. FILE, DIR and PATH mark an input, which no output may replace.
  Flag& placeholder(const std::string& text);
  /// The default, as the help shows it and a run's settings keep it.
  Flag& shown_default(const std::string& text);
  Flag& within(double least, double most, bool in_help = false);
  /// Rewrites the text before any check, so that a value has one spelling and settings can be compared.
  Flag& spelling(const std::function<std::string(std::string)>& spell);
  /// For a list: commas part its values.
  Flag& with_commas();
  /// For a list: it takes only the next word, so that a positional argument can follow.
  Flag& in_one_word();
  /// Lists the flag among the outputs, and guards the file that it names.
  Flag& writes(const Output& kind);
  /// For an input that the verb may also write.
  Flag& replaceable();
  Flag& incidental();
  Flag& unsaved();
  /// For `train`: the flag means nothing unless `other` is set, on the command line or elsewhere.
  Flag& idle_without(const std::string& other);

  /// The first of its names, without dashes.
  std::string name() const;
  bool given() const { return !values().empty(); }
  const Words& values() const;
  /// The values, with commas between them, or else the default.
  std::string value() const;
  std::string shown_default() const;
  std::string placeholder() const;
  bool is_positional() const;
  /// Whether it takes no value.
  bool is_toggle() const;
  /// Whether a flag that excludes it is given.
  bool is_excluded() const;
  bool is_input() const;
  bool is_replaceable() const { return replaceable_; }
  const std::optional<Output>& output() const { return output_; }
  Role role() const;
  const std::string& idle_without() const { return idle_without_; }
  /// The heading that `Flags::list_under` gave it, if any.
  const std::string& heading() const { return heading_; }

  /// Acts as if the flag had been typed under that name. Throws std::invalid_argument for a wrong value.
  void give(const Words& values, const std::string& name = "");

 private:
  friend class Flags;

  CLI::Option* option_;
  std::optional<Output> output_;
  bool replaceable_ = false;
  Role role_ = Role::decisive;
  std::string idle_without_;
  std::string heading_;
};

/// The flags of one verb. Each member that adds a flag takes its names, with commas between them, and the
/// variable that gets its value. What the variable holds until then is the default.
///
///     auto& hidden = flags.keep(64);
///     flags.number("--hidden", hidden, "Units of the hidden layer", {1, 4096});
class Flags {
 public:
  Flags(CLI::App& verb, Common& common);
  Flags(const Flags&) = delete;
  Flags& operator=(const Flags&) = delete;

  /// The last word of the verb, such as the model's name after `train`.
  const std::string& verb() const;
  Common& common() const { return *common_; }

  /// A variable that lasts until the verb has run.
  template <class T>
  T& keep(T value = {}) {
    return *static_cast<T*>(kept_.emplace_back(std::make_shared<T>(std::move(value))).get());
  }

  template <std::integral T>
  Flag& number(const char* names, T& value, const char* help, Range range = {}) {
    return whole(
               names, [&value](std::uint64_t number) { value = static_cast<T>(number); }, help, range)
        .shown_default(std::to_string(value));
  }
  template <std::integral T>
  Flag& number(const char* names, std::optional<T>& value, const char* help, Range range = {}) {
    return whole(names, [&value](std::uint64_t number) { value = static_cast<T>(number); }, help, range);
  }
  Flag& numbers(const char* names, std::vector<int>& values, const char* help, Range range = {});
  Flag& real(const char* names, double& value, const char* help);
  /// A size such as 512M, of at least 1M.
  Flag& bytes(const char* names, std::size_t& value, const char* help);
  Flag& toggle(const char* names, bool& value, const char* help);
  Flag& text(const char* names, std::string& value, const char* help);
  Flag& texts(const char* names, Words& values, const char* help);
  Flag& choice(const char* names, std::string& value, const char* help, const Words& choices);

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

  Flag& path(const char* names, std::string& path, const char* placeholder, const char* help);
  Flag& paths(const char* names, const std::function<void(const Words&)>& set, const char* help);
  Flag& output(const char* names, std::string& path, const Output& kind, const char* help);

  // These are for values of other kinds. `set` throws std::invalid_argument for a wrong one.
  Flag& parsed(const char* names, const std::function<void(const std::string&)>& set, const char* help);
  Flag& parsed_list(const char* names, const std::function<void(const Words&)>& set, const char* help);
  Flag& parsed_truth(const char* names, const std::function<void(bool)>& set, const char* help);

  /// The help lists the flags that are added from now on before this one or, with no name, last.
  void list_before(const std::string& name = "");
  /// The help lists the flags that are added from now on apart, until `list_before` is called.
  void list_under(const std::string& heading);

  /// In the order of the help.
  const std::list<Flag>& all() const { return flags_; }
  /// By any of its names, with its dashes. Gives null if there is none.
  Flag* find(const std::string& name);
  Flag& operator[](const std::string& name);
  /// Gives the settings to the flags that have no value yet. Throws std::invalid_argument, with the origin,
  /// for one that is wrong.
  void fill_in(const std::vector<Setting>& settings);

  /// Adds a step that completes or checks the values, if this verb is chosen. Steps run in order.
  void once_parsed(std::function<void()> step) { steps_.push_back(std::move(step)); }
  /// Runs those steps.
  void settle() const;

 private:
  class Help;

  Flag& add(CLI::Option* option);
  Flag& whole(const char* names, const std::function<void(std::uint64_t)>& set, const char* help,
              Range range);
  static Flag& among(const Words& choices, Flag& flag);
  std::list<Flag>::iterator place_of(const std::string& name);

  CLI::App* verb_;
  Common* common_;
  std::list<Flag> flags_;
  std::list<Flag>::iterator next_ = flags_.end();
  CLI::App* section_;  // Where flags are added: the verb, or one of `sections_`.
  std::map<std::string, CLI::App*> sections_;
  std::vector<std::shared_ptr<void>> kept_;
  std::vector<std::function<void()>> steps_;
};

/// Plain decimal digits only, unlike the parser, which would read 010 as octal and -1 as a huge size.
std::optional<std::uint64_t> to_number(std::string_view text);

}  // namespace millstream::command
