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

/// A sample whose named fields are known only at run time. They keep the order in which they were first set.
/// In a batch, each field is the column of its name.
///
///     Record record{{"image", File{"cat.jpg"}}, {"label", 3}};
///     record.set("weight", 1.0F / record.get<int>("label"));
class Record {
 public:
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
  /// Copies the values. `set` can move them.
  Record(std::initializer_list<Field> fields);

  /// Adds the field, or replaces its value.
  void set(std::string_view name, FieldValue value);
  /// Removes the field and returns its value. Throws an Error that names the fields there are.
  FieldValue take(std::string_view name);
  /// Sets every field of `other`.
  void merge(Record other);
  /// Makes room for that many fields in one allocation.
  void reserve(std::size_t count) { fields_.reserve(count); }

  /// The field's value, or null if there is no such field.
  FieldValue* find(std::string_view name);
  const FieldValue* find(std::string_view name) const { return detail::unconst(*this).find(name); }

  /// The field's value. Throws an Error that names the fields there are.
  FieldValue& operator[](std::string_view name);
  const FieldValue& operator[](std::string_view name) const { return detail::unconst(*this)[name]; }

  /// The field's value. Throws an Error if there is no such field, or if it holds another type.
  template <class T>
  T& get(std::string_view name) {
    FieldValue& value = (*this)[name];
    T* held = value.get_if<T>();
    if (held == nullptr) detail::refuse_field(name, value, detail::type_name(typeid(T)));
    return *held;
  }
  template <class T>
  const T& get(std::string_view name) const {
    return detail::unconst(*this).get<T>(name);
  }

  auto begin() const { return fields_.begin(); }
  auto end() const { return fields_.end(); }
  std::size_t size() const { return fields_.size(); }
  /// What the record counts for in the memory limit. A borrowed buffer counts for the part that is borrowed.
  std::size_t bytes() const;

 private:
  std::vector<Field> fields_;
};

/// Throws an Error for a field that no column can hold, such as a null, a File or a foreign object.
void columns(const Record& record, Columns& out);

}  // namespace millstream
