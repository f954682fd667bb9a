#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace millstream {

/// A JSON value, for a model's settings or a command's result. A value never changes, so copies are cheap.
/// The class keeps the JSON library, which is slow to compile, out of the files that use it.
///
///     const Json settings{{"hidden", std::vector{128, 64}}, {"image", {{"width", 28}}}};
///     const int width = settings["image"]["width"].as<int>();
class Json {
 public:
  struct Member;
  /// The error for text that is not JSON, a missing member, or a value of another type than was asked for.
  struct Mismatch : std::runtime_error {
    using runtime_error::runtime_error;
  };

  /// Makes a string.
  template <std::convertible_to<std::string_view> Text>
  Json(const Text& text) : Json(of(std::string(text))) {}
  /// Makes a number or, from a bool, a boolean.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Json(Number number) : Json(of(static_cast<Widest<Number>>(number))) {}
  /// Makes an array.
  template <class T>
  Json(const std::vector<T>& items)
      : Json(list(items.size(), [&items](std::size_t index) { return Json(items[index]); })) {}
  /// Makes an object. Its members keep their order, and their names must differ.
  Json(const std::vector<Member>& members);
  /// Makes an object from pairs in braces. Its members keep their order, and their names must differ.
  Json(std::initializer_list<Member> members);
  /// Parses JSON text. Throws `Mismatch` if the text is not valid.
  static Json parse(std::string_view text);

  /// Writes the value on one line, or on several if `indent` is 0 or more. `ascii` escapes all characters
  /// outside ASCII. Bytes that are not UTF-8 become U+FFFD.
  std::string text(int indent = -1, bool ascii = false) const;

  /// Whether the value is an object with a member of that name.
  bool contains(const std::string& name) const;
  /// Returns a member of an object. Throws `Mismatch` if there is no such member.
  Json operator[](const std::string& name) const;
  /// Returns an object's members, in order. Throws `Mismatch` if the value is not an object.
  std::vector<Member> members() const;
  /// Returns an array's items. Throws `Mismatch` if the value is not an array.
  std::vector<Json> items() const;
  /// Whether the value is a number that is written with a point or an exponent.
  bool is_real() const;

  /// Converts the value to T, which is a number, bool, std::string, or a std::vector of one of those types.
  /// Throws `Mismatch` if the value has another type.
  template <class T>
  T as() const {
    if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
      return static_cast<T>(get<Widest<T>>());
    } else {
      T all;
      for (const Json& item : items()) all.push_back(item.as<typename T::value_type>());
      return all;
    }
  }

 private:
  struct Tree;
  template <class T>
  using Widest = std::conditional_t<
      std::floating_point<T>, double,
      std::conditional_t<!std::integral<T> || std::same_as<T, bool>, T,
                         std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>>;

  explicit Json(Tree&& tree);
  static Json list(std::size_t size, const std::function<Json(std::size_t)>& item);
  // These two exist for the types that `Widest` gives.
  template <class T>
  static Json of(const T& value);
  template <class T>
  T get() const;

  std::shared_ptr<const Tree> tree_;
};

/// One name and value of a JSON object.
struct Json::Member {
  std::string name;
  Json value;
};

}  // namespace millstream
