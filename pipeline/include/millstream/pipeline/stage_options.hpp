#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace millstream {

/// Whether a stage waits for storage, a network or a process. A blocking stage runs on extra threads, so that
/// its waits leave no core idle, and a blocking map has up to 64 calls in progress at once.
enum class Blocking : std::uint8_t {
  never,      ///< The stage only computes.
  sometimes,  ///< A map gets the extra threads only while it is seen to wait, as reads of cold files do.
  always,     ///< The stage always runs on the extra threads.
};

/// The options of a stage that runs a function of yours: `map`, `flat_map`, `filter` or `sequence`.
struct StageOptions {
  /// The stage's name in errors and profiles. It is also part of a position, so a new name invalidates stored
  /// positions.
  std::string name;
  /// Any text, which you change whenever the function's results change. That invalidates stored positions and
  /// disk caches. A map whose results go into a disk cache must have a version.
  std::string version;
  /// Whether the function waits for storage, a network or a process, and so should not occupy a core.
  Blocking blocking = Blocking::never;
};

namespace detail {

/// Text that stands for options with only a name. As a plain std::string, it would compete for braced lists.
template <class T>
concept Name = std::is_convertible_v<const T&, std::string_view>;

/// The fewest digits that give the number back.
std::string shortest(double number);

void add_setting(std::string& version, std::string_view text);
void add_setting(std::string& version, std::int64_t number);

/// The version of one of our stages: its settings. Stored positions depend on every character.
template <class... Setting>
std::string version_of(const Setting&... settings) {
  [[maybe_unused]] const auto text = []<class S>(const S& setting) {
    if constexpr (std::is_floating_point_v<S>) {
      return shortest(setting);
    } else if constexpr (std::is_integral_v<S> || std::is_enum_v<S>) {
      return static_cast<std::int64_t>(setting);
    } else {
      return std::string_view(setting);
    }
  };
  std::string version(1, '1');
  (add_setting(version, text(settings)), ...);
  return version;
}

}  // namespace detail
}  // namespace millstream
