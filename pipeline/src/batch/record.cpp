#include "millstream/pipeline/record.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "field_access.hpp"

namespace millstream {

Record::Field::Field(std::string_view name, FieldValue value) : value(std::move(value)) {
  if (name.size() > short_name_.size()) {
    long_name_ = std::make_shared<const std::string>(name);
  } else {
    length_ = name.copy(short_name_.data(), name.size());
  }
}

Record::Record(std::initializer_list<Field> fields) {
  reserve(fields.size());
  for (const Field& field : fields) set(field.name(), field.value);
}

FieldValue* Record::find(std::string_view name) {
  const auto field = std::ranges::find(fields_, name, &Field::name);
  return field == fields_.end() ? nullptr : &field->value;
}

FieldValue& Record::operator[](std::string_view name) {
  if (FieldValue* value = find(name)) return *value;
  std::vector<std::string_view> names(size());
  std::ranges::transform(fields_, names.begin(), &Field::name);
  throw Error(names.empty()
                  ? fmt::format("the record has no field '{}', nor any other", name)
                  : fmt::format("the record has no field '{}', only '{}'", name, fmt::join(names, "', '")));
}

void Record::set(std::string_view name, FieldValue value) {
  if (FieldValue* old = find(name)) {
    *old = std::move(value);
  } else {
    fields_.emplace_back(name, std::move(value));
  }
}

FieldValue Record::take(std::string_view name) {
  FieldValue value = std::move((*this)[name]);
  fields_.erase(std::ranges::find(fields_, name, &Field::name));
  return value;
}

void Record::merge(Record other) {
  for (Field& field : other.fields_) set(field.name(), std::move(field.value));
}

std::size_t Record::bytes() const {
  std::size_t total = fields_.capacity() * sizeof(Field);
  for (const Field& field : fields_) total += field.value.bytes();
  return total;
}

void columns(const Record& record, Columns& out) {
  for (const Record::Field& field : record) {
    const detail::FieldType* type = detail::FieldAccess::type_of(field.value);
    if (type == nullptr || type->list == nullptr) {
      throw Error(fmt::format("field '{}' holds {}, which no column can hold", field.name(),
                              detail::type_name(field.value.type())),
                  "convert or remove the field first, or use group in place of batch");
    }
    type->list(detail::FieldAccess::contents_of(field.value), out, field.name());
  }
}

}  // namespace millstream
