// How caches take apart the types whose contents are known only at run time.

#include <fmt/format.h>

#include "field_access.hpp"
#include "millstream/pipeline/record.hpp"

namespace millstream::detail {
namespace {

template <class Visitor>
void show_text(std::string_view text, Visitor& visitor) {
  std::uint64_t length = text.size();
  walk(length, visitor);
  if (length > 0) visitor.bytes(text.data(), text.size());
}

std::string_view take_text(Unpacker& unpacker) {
  std::uint64_t length = 0;
  walk(length, unpacker);
  return unpacker.take(length);
}

template <class Visitor>
void show_tensor(const Tensor& tensor, Visitor& visitor) {
  DType dtype = tensor.dtype();
  walk(dtype, visitor);
  walk(unconst(tensor.shape()), visitor);
  show_text({static_cast<const char*>(tensor.data()), tensor.bytes()}, visitor);
}

/// Shows each field's name and type, and has `show_value(field, type)` show the value unless that is null.
template <class Visitor, class ShowValue>
void show_record(const Record& record, Visitor& visitor, const ShowValue& show_value) {
  std::uint64_t count = record.size();
  walk(count, visitor);
  for (const Record::Field& field : record) {
    const FieldType* type = FieldAccess::type_of(field.value);
    show_text(field.name(), visitor);
    show_text(type != nullptr ? type->type->name() : "", visitor);
    if (type != nullptr) show_value(field, *type);
  }
}

}  // namespace

void walk_dynamic(SharedBytes& bytes, KeyMaker& maker) { show_text(bytes.view(), maker); }
void walk_dynamic(SharedBytes& bytes, Packer& packer) { show_text(bytes.view(), packer); }
void walk_dynamic(SharedBytes& bytes, Unpacker& unpacker) {
  bytes = SharedBytes(std::string(take_text(unpacker)));
}

void walk_dynamic(Tensor& tensor, KeyMaker& maker) {
  if (maker.skips_tensors || tensor.device() != Device::cpu()) {
    maker.key.partial = true;
  } else {
    show_tensor(tensor, maker);
  }
}

void walk_dynamic(Tensor& tensor, Packer& packer) {
  if (tensor.device() != Device::cpu()) throw Error("a tensor on a GPU cannot go on disk");
  show_tensor(tensor, packer);
}

void walk_dynamic(Tensor& tensor, Unpacker& unpacker) {
  DType dtype{};
  Shape shape;
  walk(dtype, unpacker);
  walk(shape, unpacker);
  const std::string_view packed = take_text(unpacker);
  // A vector, because a short string is not aligned for every type.
  const auto values = std::make_shared<const std::vector<char>>(packed.begin(), packed.end());
  tensor = {{values, values->data()}, dtype, std::move(shape)};
  if (tensor.bytes() != packed.size()) Unpacker::refuse();
}

void walk_dynamic(Record& record, KeyMaker& maker) {
  show_record(record, maker, [&](const Record::Field& field, const FieldType& type) {
    type.hash(FieldAccess::contents_of(field.value), maker);
  });
}

void walk_dynamic(Record& record, Packer& packer) {
  show_record(record, packer, [&](const Record::Field& field, const FieldType& type) {
    const auto refuse = [&](const char* reason, const char* hint) {
      throw Error(fmt::format("field '{}' holds {}, {}", field.name(), type_name(*type.type), reason), hint);
    };
    if (type.pack == nullptr)
      refuse("which cannot go on disk", "remove the field or set it after the cache, or cache in memory");
    if (enlisted_type(type.type->name()) == nullptr)
      refuse("but two types of this program have that name", "rename one of them");
    type.pack(FieldAccess::contents_of(field.value), packer);
  });
}

void walk_dynamic(Record& record, Unpacker& unpacker) {
  std::uint64_t count = 0;
  walk(count, unpacker);
  record = {};
  for (; count > 0; --count) {
    const std::string_view name = take_text(unpacker);
    const std::string_view held = take_text(unpacker);
    const FieldType* type = enlisted_type(held);
    if (type == nullptr && !held.empty()) Unpacker::refuse();
    record.set(name, type != nullptr ? FieldAccess::unpacked(*type, unpacker) : FieldValue());
  }
}

}  // namespace millstream::detail
