#pragma once

#include <any>
#include <string_view>
#include <utility>

#include "millstream/pipeline/field_value.hpp"

namespace millstream::detail {

/// The inside of a FieldValue, for batches and caches.
struct FieldAccess {
  /// Null for a null.
  static const FieldType* type_of(const FieldValue& value) { return value.is_null() ? nullptr : value.type_; }
  static const std::any& contents_of(const FieldValue& value) { return value.value_; }

  static FieldValue unpacked(const FieldType& type, Unpacker& unpacker) {
    FieldValue value;
    value.value_ = type.unpack(unpacker);
    value.type_ = &type;
    return value;
  }
};

/// The storable type that has this `std::type_info::name`. Null if this program has none, or several.
const FieldType* enlisted_type(std::string_view name);

}  // namespace millstream::detail
