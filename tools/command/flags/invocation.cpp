#include "invocation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "millstream/pipeline/detail/memory.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "output/shell.hpp"

namespace millstream::command {
namespace {

/// A shell may have turned a pattern into thousands of names.
std::string values_of(const Flag& flag) {
  constexpr std::size_t most = 4;
  Words shown;
  for (const std::string& value : flag.given() ? flag.values() : Words{flag.shown_default()}) {
    if (shown.size() == most)
      return fmt::format("{} and {} more", fmt::join(shown, " "), flag.values().size() - most);
    shown.push_back(flag.given() ? for_a_shell(detail::without_secrets(value)) : value);
  }
  return fmt::to_string(fmt::join(shown, " "));
}

std::string spelling_of(const Flag& flag) {
  if (flag.is_positional()) return values_of(flag);
  if (const auto bytes = to_number(flag.value()); bytes && flag.placeholder() == "SIZE")
    return fmt::format("--{} {}", flag.name(), detail::size_text(static_cast<double>(*bytes)));
  if (flag.is_toggle()) return fmt::format("--{}{}", flag.name(), flag.value() == "true" ? "" : "=false");
  return fmt::format("--{} {}", flag.name(), values_of(flag));
}

}  // namespace

Invocation invocation_of(const std::string& verb, const Flags& flags) {
  Invocation invocation{.given = {verb}};
  for (const Flag& flag : flags.all()) {
    if (flag.name() == "json" || (flag.output() && flag.name() != "cache")) continue;
    if (flag.given()) {
      invocation.given.push_back(spelling_of(flag));
    } else if (!flag.shown_default().empty() && !flag.is_excluded()) {
      invocation.defaults.push_back(spelling_of(flag));
    }
  }
  return invocation;
}

std::shared_ptr<const detail::Phrasebook> phrasebook_of(Flags& flags) {
  detail::Phrasebook words{.threads = {"--threads {n}", "use {code}"}};
  if (flags.find("--memory") != nullptr) words.memory = {"--memory {n}M", "raise the limit with {code}"};
  if (flags.find("--cache") != nullptr) words.cache = {"--cache memory", "add {code}"};
  // The chain has a shuffle of one sample even if shuffling is off.
  if (const Flag* shuffle = flags.find("--shuffle");
      shuffle != nullptr && to_number(shuffle->value()).value_or(2) > 1)
    words.shuffle = {"--shuffle {n}", "shuffle less thoroughly with {code}"};
  return std::make_shared<const detail::Phrasebook>(std::move(words));
}

}  // namespace millstream::command
