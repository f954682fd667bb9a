#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "millstream/pipeline/dtype.hpp"
#include "millstream/pipeline/error.hpp"

namespace millstream {
class Record;
class SharedBytes;
class Tensor;
}  // namespace millstream

// Samples taken apart, for caches to compare and store them.
namespace millstream::detail {

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T> || Element<T>;
/// A string or a vector.
template <class T>
concept List = requires(T& list) {
  list.resize(0);
  { list.data() } -> std::same_as<typename T::value_type*>;
};
/// A type for which a free `fields(T&)` ties its members together, or a tuple, pair or array.
template <class T>
concept Composite = requires(T& whole) { fields(whole); } || requires { sizeof(std::tuple_size<T>); };
/// A type whose contents are known only at run time, and which `walk_dynamic` takes apart.
template <class T>
concept Dynamic = std::same_as<T, Tensor> || std::same_as<T, SharedBytes> || std::same_as<T, Record>;
/// A type that stands for something outside, like a file, for which `state_of` changes when that does.
template <class T>
concept Reference = requires(const T& reference) { std::uint64_t{state_of(reference)}; };

/// Whether T is small, and `walk` is known to visit all of it. A user's `fields` may leave a member out.
template <class T>
inline constexpr bool packs_whole = Plain<T> || std::same_as<T, std::string>;

/// A tuple of references to the members.
template <Composite T>
auto parts_of(T& whole) {
  if constexpr (requires { fields(whole); }) {
    return fields(whole);
  } else {
    return std::apply([](auto&... parts) { return std::tie(parts...); }, whole);
  }
}

/// So that one `fields` serves for reading too. Nothing is written through it.
template <class T>
T& unconst(const T& value) {
  return const_cast<T&>(value);
}

struct Makeup {
  bool storable = false;  ///< All of it can be taken apart, as far as its type tells.
  bool refers = false;    ///< Some part of it is a Reference.
  bool dynamic = false;   ///< Some part of it is Dynamic.
};

template <class T>
constexpr Makeup makeup_of() {
  if constexpr (List<T>) {
    return makeup_of<typename T::value_type>();
  } else if constexpr (Dynamic<T>) {
    return {.storable = true, .dynamic = true};
  } else if constexpr (Composite<T>) {
    return []<class... Part>(std::tuple<Part&...>*) {
      return Makeup{(makeup_of<Part>().storable && ...), (Reference<T> || ... || makeup_of<Part>().refers),
                    (makeup_of<Part>().dynamic || ...)};
    }(static_cast<decltype(parts_of(std::declval<T&>()))*>(nullptr));
  } else {
    return {Plain<T>, Reference<T>};
  }
}

/// Shows `visitor.bytes(address, size)` each number in `value`, and the length of each list before its
/// elements. If the visitor changes a length, the list follows.
template <class T, class Visitor>
void walk(T& value, Visitor& visitor) {
  if constexpr (Reference<T> && requires { visitor.refer(0); }) visitor.refer(state_of(value));
  if constexpr (Plain<T>) {
    visitor.bytes(&value, sizeof value);
  } else if constexpr (List<T>) {
    std::uint64_t length = value.size();
    walk(length, visitor);
    if constexpr (Visitor::fills) value.resize(length);
    if constexpr (Plain<typename T::value_type>) {
      if (length > 0) visitor.bytes(value.data(), length * sizeof(typename T::value_type));
    } else {
      for (auto& element : value) walk(element, visitor);
    }
  } else if constexpr (Dynamic<T>) {
    walk_dynamic(value, visitor);
  } else if constexpr (Composite<T>) {
    std::apply([&visitor](auto&... parts) { (walk(parts, visitor), ...); }, parts_of(value));
  }
}

struct Packer {
  static constexpr bool fills = false;
  void bytes(const void* from, std::size_t size) { packed.append(static_cast<const char*>(from), size); }

  std::string packed;
};

struct Unpacker {
  static constexpr bool fills = true;
  void bytes(void* to, std::size_t size) { take(size).copy(static_cast<char*>(to), size); }

  std::string_view take(std::size_t size) {
    if (size > packed.size()) refuse();
    const std::string_view taken = packed.substr(0, size);
    packed.remove_prefix(size);
    return taken;
  }

  [[noreturn]] static void refuse() {
    throw Error("a cached sample does not fit its type", "give the map that makes it a new version");
  }

  std::string_view packed;
};

/// What a cache files a sample under.
struct Key {
  std::uint64_t high = 0;  ///< With `low`, a hash of the sample.
  std::uint64_t low = 0;
  std::uint64_t state = 0;  ///< A hash of the state of all that it refers to.
  bool partial = false;     ///< A Dynamic part of the sample could not be taken apart.

  bool operator==(const Key&) const = default;
};

struct KeyMaker {
  static constexpr bool fills = false;
  void bytes(const void* from, std::size_t size);
  void refer(std::uint64_t state);

  Key key;
  bool skips_tensors = false;
};

void walk_dynamic(Tensor& tensor, KeyMaker& maker);
void walk_dynamic(Tensor& tensor, Packer& packer);
void walk_dynamic(Tensor& tensor, Unpacker& unpacker);
void walk_dynamic(SharedBytes& bytes, KeyMaker& maker);
void walk_dynamic(SharedBytes& bytes, Packer& packer);
void walk_dynamic(SharedBytes& bytes, Unpacker& unpacker);
void walk_dynamic(Record& record, KeyMaker& maker);
void walk_dynamic(Record& record, Packer& packer);
void walk_dynamic(Record& record, Unpacker& unpacker);

/// The id stands in for whatever cannot be taken apart.
template <class T>
Key key_of(const T& sample, std::uint64_t id) {
  KeyMaker maker;
  if constexpr (!makeup_of<T>().storable) walk(id, maker);
  walk(unconst(sample), maker);
  if (maker.key.partial) walk(id, maker);
  return maker.key;
}

/// What a position knows samples in memory by. Stored positions depend on its leaving tensors out.
template <class T>
std::uint64_t fingerprint_of(const T& samples) {
  KeyMaker maker{.skips_tensors = true};
  std::uint64_t id = 0;
  if constexpr (!makeup_of<T>().storable || makeup_of<T>().dynamic) walk(id, maker);
  walk(unconst(samples), maker);
  return maker.key.low;
}

}  // namespace millstream::detail
