#pragma once

#include <any>
#include <concepts>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <typeinfo>
#include <utility>

#include "millstream/pipeline/columns.hpp"
#include "millstream/pipeline/detail/bytes.hpp"

namespace millstream {

/// Immutable bytes that are not text, such as an encoded image. Copies share the bytes, which may be borrowed
/// from a larger buffer. A borrower keeps the whole buffer alive, but counts against the memory limit only
/// for its own part.
class SharedBytes {
 public:
  SharedBytes() = default;
  /// Takes ownership of `contents`.
  explicit SharedBytes(std::string contents);
  /// Borrows `contents`, which must stay valid and unchanged for as long as `owner` lives.
  SharedBytes(std::string_view contents, std::shared_ptr<const void> owner)
      : contents_(contents), owner_(std::move(owner)) {}

  std::string_view view() const { return contents_; }
  /// The number of bytes in `view()`.
  std::size_t bytes() const { return contents_.size(); }

 private:
  std::string_view contents_;
  std::shared_ptr<const void> owner_;
};

/// Wraps a tensor whose size differs from sample to sample. A batch holds its values as a ragged column,
/// whereas a plain Tensor makes a dense column.
struct Ragged {
  Tensor values;
};

/// Lists the members of a Ragged, so that the memory limit can count it and a disk cache can store it.
inline auto fields(Ragged& list) { return std::tie(list.values); }

/// Batches bytes as a ragged uint8 column, which is called `value` unless they are a field of a Record.
inline void columns(const SharedBytes& bytes, Columns& out, std::string_view name = "value") {
  out.ragged(name, bytes.view());
}

/// Batches a Ragged as a ragged column, which is called `value` unless it is a field of a Record.
inline void columns(const Ragged& list, Columns& out, std::string_view name = "value") {
  out.ragged(name, list.values);
}

namespace detail {

struct FieldAccess;

/// What the engine can do with the values of one type. What it cannot do is null.
struct FieldType {
  const std::type_info* type = nullptr;
  std::size_t (*bytes)(const std::any&) = nullptr;
  void (*list)(const std::any&, Columns&, std::string_view name) = nullptr;
  void (*hash)(const std::any&, KeyMaker&) = nullptr;
  void (*pack)(const std::any&, Packer&) = nullptr;
  std::any (*unpack)(Unpacker&) = nullptr;
};

template <class T>
const T& held_in(const std::any& value) {
  return *std::any_cast<T>(&value);
}

template <class T>
constexpr FieldType make_field_type() {
  FieldType made{&typeid(T)};
  made.bytes = [](const std::any& value) { return sizeof(T) + bytes_of(held_in<T>(value)); };
  made.hash = [](const std::any& value, KeyMaker& maker) {
    if constexpr (!makeup_of<T>().storable) maker.key.partial = true;
    walk(unconst(held_in<T>(value)), maker);
  };
  if constexpr (requires(const T& value, Columns& out) { columns(value, out, std::string_view()); }) {
    made.list = [](const std::any& value, Columns& out, std::string_view name) {
      columns(held_in<T>(value), out, name);
    };
  }
  if constexpr (makeup_of<T>().storable && std::default_initializable<T>) {
    made.pack = [](const std::any& value, Packer& packer) { walk(unconst(held_in<T>(value)), packer); };
    made.unpack = [](Unpacker& unpacker) {
      std::any value;
      walk(value.emplace<T>(), unpacker);
      return value;
    };
  }
  return made;
}

template <class T>
inline constexpr FieldType field_type = make_field_type<T>();

/// Lets a disk cache find the type by its name.
bool enlist(const FieldType& type) noexcept;

/// Set when the program starts, since a run that finds every sample in its cache makes no such value itself.
template <class T>
inline const bool enlisted = enlist(field_type<T>);

/// The name that a programmer would write.
std::string type_name(const std::type_info& type);

/// Text is copied, because a view would not keep it alive.
template <class T>
using Held = std::conditional_t<std::same_as<T, const char*> || std::same_as<T, char*> ||
                                    std::same_as<T, std::string_view>,
                                std::string, T>;

}  // namespace detail

/// What one field of a Record holds: a null, or a value of any copyable type.
///
/// - A batch can hold the value if there is a function `columns(const T&, Columns&, std::string_view name)`.
/// - A disk cache can store the value if it could store a sample of that type.
/// - Any other value, such as a Python object, is only carried along. It counts against the memory limit for
///   what its member `bytes()` returns. It can be cached in memory, but a disk cache that meets it ends the
///   run.
class FieldValue {
 public:
  /// Makes a null.
  FieldValue() = default;

  /// Copies or moves `value` in. A `const char*` or a `std::string_view` is stored as a `std::string`.
  template <class From, class T = detail::Held<std::decay_t<From>>>
    requires(!std::same_as<T, FieldValue>)
  FieldValue(From&& value) : type_(&detail::field_type<T>) {
    static_assert(std::copy_constructible<T>, "Record: the value of a field must be copyable");
    (void)&detail::enlisted<T>;  // Naming its address makes it exist.
    value_.emplace<T>(std::forward<From>(value));
  }

  bool is_null() const { return !value_.has_value(); }
  /// The type of the value, which is `typeid(void)` for a null.
  const std::type_info& type() const { return value_.type(); }
  /// The size that the value counts for against the memory limit.
  std::size_t bytes() const { return is_null() ? 0 : type_->bytes(value_); }

  /// A pointer to the value if its type is exactly `T`, and otherwise a null pointer.
  template <class T>
  T* get_if() {
    return std::any_cast<T>(&value_);
  }
  /// A read-only pointer to the value if its type is exactly `T`, and otherwise a null pointer.
  template <class T>
  const T* get_if() const {
    return std::any_cast<T>(&value_);
  }

 private:
  friend struct detail::FieldAccess;

  std::any value_;
  const detail::FieldType* type_ = nullptr;
};

namespace detail {
/// Throws an Error that says what the field holds in place of `wanted`.
[[noreturn]] void refuse_field(std::string_view name, const FieldValue& value, std::string_view wanted);
}  // namespace detail

}  // namespace millstream
