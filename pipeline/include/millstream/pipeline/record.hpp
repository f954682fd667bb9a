#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <typeinfo>
#include <utility>
#include <vector>

#include "millstream/pipeline/field_value.hpp"

namespace millstream {

/// A sample whose named fields are known only at run time, such as a row of a table or an image with its
/// mask. The fields keep the order in which they were first set. Records are larger than typed samples, so
/// shuffle before `to_record`.
///
///     Record record{{"image", File{"cat.jpg"}}, {"label", 3}};
///     record.set("weight", 1.0F / record.get<int>("label"));
class Record {
 public:
  /// A name and its value, as a loop over a Record gives them.
  class Field {
   public:
    Field(std::string_view name, FieldValue value);

    std::string_view name() const {
      return long_name_ ? *long_name_ : std::string_view(short_name_.data(), length_);
    }

    FieldValue value;

   private:
    // Every sample has the names again, so the usual ones take no allocation.
    std::array<char, 31> short_name_{};
    std::uint8_t length_ = 0;
    std::shared_ptr<const std::string> long_name_;
  };

  Record() = default;
  /// Makes a record from copies of the values. To move a large value in, use `set`.
  Record(std::initializer_list<Field> fields);

  /// Adds the field `name`, or replaces its value if the record has that field already.
  void set(std::string_view name, FieldValue value);
  /// Removes the field `name` and returns its value. If there is none, throws an Error that lists the fields.
  FieldValue take(std::string_view name);
  /// Adds every field of `other`, and replaces any fields of the same names. Use it to join records after a
  /// `zip`.
  void merge(Record other);
  /// Makes room for `count` fields in one allocation.
  void reserve(std::size_t count) { fields_.reserve(count); }

  /// A pointer to the value of the field `name`, or a null pointer if there is no such field.
  FieldValue* find(std::string_view name);
  /// A read-only pointer to the value of the field `name`, or a null pointer if there is no such field.
  const FieldValue* find(std::string_view name) const { return detail::unconst(*this).find(name); }

  /// The value of the field `name`. It never adds a field: if there is none, it throws an Error that lists
  /// the fields.
  FieldValue& operator[](std::string_view name);
  /// The read-only value of the field `name`. If there is none, throws an Error that lists the fields.
  const FieldValue& operator[](std::string_view name) const { return detail::unconst(*this)[name]; }

  /// The value of the field `name`, as a `T`. Throws an Error if the field is missing or is not exactly a
  /// `T`.
  template <class T>
  T& get(std::string_view name) {
    FieldValue& value = (*this)[name];
    T* held = value.get_if<T>();
    if (held == nullptr) detail::refuse_field(name, value, detail::type_name(typeid(T)));
    return *held;
  }
  /// The read-only value of the field `name`. Throws an Error if the field is missing or is not exactly a
  /// `T`.
  template <class T>
  const T& get(std::string_view name) const {
    return detail::unconst(*this).get<T>(name);
  }

  auto begin() const { return fields_.begin(); }
  auto end() const { return fields_.end(); }
  /// The number of fields.
  std::size_t size() const { return fields_.size(); }
  /// The size that the record counts for against the memory limit. Of a borrowed buffer, only the borrowed
  /// part counts.
  std::size_t bytes() const;

 private:
  std::vector<Field> fields_;
};

/// Batches a Record: each field becomes the column of its name. The records of a batch must have the same
/// fields with the same types, in any order.
///
/// - A number, a Tensor or an Image, normalised or not, makes a dense column.
/// - A vector of numbers or a Ragged makes a ragged column, which `pad` can make dense.
/// - A `std::string`, SharedBytes or FileBytes makes a ragged uint8 column.
/// - A vector of vectors or of strings makes a nested column.
/// - A type of your own makes what its function `columns(const T&, Columns&, std::string_view name)` lists.
/// - A null, a File or any other value is an Error. Remove such a field first, or use `group`.
void columns(const Record& record, Columns& out);

}  // namespace millstream
