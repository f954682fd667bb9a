#include "samples.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <new>

#include "arrays.hpp"
#include "interpreter.hpp"
#include "millstream/readers/file.hpp"
#include "millstream/readers/parquet.hpp"
#include "millstream/readers/tfrecord.hpp"
#include "millstream/readers/webdataset.hpp"

namespace millstream::python {
namespace {

/// A value that the engine only carries along.
struct PythonObject {
  std::size_t bytes() const { return size; }

  Shared object;
  std::string type;
  std::size_t size = 0;
};

void columns(const PythonObject& value, Columns& /*out*/, std::string_view name) {
  throw Error(fmt::format("field '{}' holds a {}, which no column can hold", name, value.type),
              "make it a number, text or an array of numbers, leave it out with select, or use group");
}

/// A class or function of _values.py.
nb::object from_values(const char* name) {
  static PyObject* module = nullptr;  // Not initialised here, since an import may release the GIL.
  if (module == nullptr) module = nb::module_::import_("millstream._values").release().ptr();
  return nb::getattr(module, name);
}

/// Gives each array its own memory, which goes back to the system with it.
class NoPool final : public detail::BufferPool {
 public:
  std::shared_ptr<std::byte> acquire(std::size_t bytes, std::size_t /*room*/) override {
    return {static_cast<std::byte*>(::operator new(bytes, std::align_val_t{alignment})),
            [](std::byte* memory) { ::operator delete(memory, std::align_val_t{alignment}); }};
  }
};

/// The field as a batch would hold it. So every kind of image shows as the array that it stands for.
nb::object as_one_row(const Record::Field& field) {
  Record alone;
  alone.set(field.name(), field.value);
  const auto list = [](const void* record, std::size_t /*row*/, Columns& out) {
    columns(*static_cast<const Record*>(record), out);
  };
  detail::Memory memory(0);
  memory.add_lane();
  const detail::Context context{.memory = &memory, .buffers = std::make_shared<NoPool>()};
  const Tag tag;
  const Batch batch = detail::collate({&tag, 1}, &alone, list, context);
  const Column& column = batch.columns().front();
  if (column.layout != Layout::dense) return from_values("Ragged")(tensor_to_numpy(column));
  const Shape shape(column.shape().begin() + 1, column.shape().end());
  const nb::object array = tensor_to_numpy({owner_of(column), column.dtype(), shape});
  return shape.empty() && column.dtype() != DType::bfloat16 ? nb::object(array[nb::tuple()]) : array;
}

/// An invalid object unless the value is of one of these types.
template <class... T>
nb::object cast_if_among(const FieldValue& value) {
  nb::object cast;
  (void)((value.get_if<T>() != nullptr && (cast = nb::cast(*value.get_if<T>()))) || ...);
  return cast;
}

nb::list bytes_to_python(const BytesList& list) {
  nb::list values;
  for (const std::string& value : list.values) values.append(nb::bytes(value.data(), value.size()));
  return values;
}

nb::object field_to_python(const Record::Field& field) {
  const FieldValue& value = field.value;
  if (value.is_null()) return nb::none();
  if (nb::object plain =
          cast_if_among<std::int64_t, double, bool, std::vector<std::int64_t>, std::vector<double>,
                        std::vector<std::string>, std::vector<std::vector<std::int64_t>>,
                        std::vector<std::vector<double>>>(value))
    return plain;
  if (const auto* text = value.get_if<std::string>()) return text_to_python(*text);
  if (const auto* foreign = value.get_if<PythonObject>()) return nb::borrow(foreign->object.get());
  if (const auto* file = value.get_if<File>()) return from_values("File")(text_to_python(file->path));
  if (const auto* file = value.get_if<FileBytes>())
    return nb::bytes(file->contents.data(), file->contents.size());
  if (const auto* bytes = value.get_if<SharedBytes>()) return nb::bytes(bytes->view().data(), bytes->bytes());
  if (const auto* list = value.get_if<BytesList>()) return bytes_to_python(*list);
  if (const auto* json = value.get_if<JsonText>())
    return nb::module_::import_("json").attr("loads")(text_to_python(json->text));
  if (const auto* row = value.get_if<SparseRow>())
    return from_values("Sparse")(row->indices, row->values, row->width);
  if (const auto* group = value.get_if<std::vector<Record>>()) {
    nb::list samples;
    for (const Record& sample : *group) samples.append(record_to_python(sample));
    return samples;
  }
  if (const auto* loose = value.get_if<LooseList>()) {
    nb::list items;
    for (const FieldValue& item : loose->items) items.append(field_to_python({field.name(), item}));
    return items;
  }
  return as_one_row(field);
}

bool is_integer(nb::handle value) { return PyLong_CheckExact(value.ptr()) != 0; }
bool is_number(nb::handle value) { return is_integer(value) || PyFloat_Check(value.ptr()) != 0; }
bool is_text(nb::handle value) { return PyUnicode_CheckExact(value.ptr()) != 0; }

bool is_list_of(nb::handle value, bool (*is_element)(nb::handle)) {
  if (PyList_CheckExact(value.ptr()) == 0) return false;
  for (Py_ssize_t i = 0; i < PyList_Size(value.ptr()); ++i) {
    if (!is_element(PyList_GetItem(value.ptr(), i))) return false;
  }
  return true;
}

bool is_list_of_integers(nb::handle value) { return is_list_of(value, is_integer); }
bool is_list_of_numbers(nb::handle value) { return is_list_of(value, is_number); }

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of what a std::any owns.
FieldValue carried(nb::handle value) {
  const auto size = nb::cast<std::size_t>(from_values("size_of")(value));
  return PythonObject{share(value), Py_TYPE(value.ptr())->tp_name, size};
}

/// A value that does not fit, such as an integer of more than 64 bits, is carried along.
template <class T>
FieldValue cast_or_carried(nb::handle value) {
  T cast{};
  return nb::try_cast(value, cast) ? FieldValue(std::move(cast)) : carried(value);
}

FieldValue field_from_object(nb::handle given) {
  const nb::object value = from_values("simplified")(given);
  if (nb::isinstance(value, from_values("File"))) return File(text_from_python(value));
  if (nb::isinstance<nb::str>(value)) return text_from_python(value);
  if (nb::isinstance(value, from_values("Sparse"))) {
    return SparseRow{nb::cast<std::vector<std::int32_t>>(value.attr("indices")),
                     nb::cast<std::vector<float>>(value.attr("values")),
                     nb::cast<std::int32_t>(value.attr("width"))};
  }
  std::optional<Tensor> tensor = tensor_from_python(value);
  if (!tensor) return carried(given);
  if (nb::isinstance(value, from_values("Ragged"))) return Ragged{std::move(*tensor)};
  return std::move(*tensor);
}

FieldValue field_from_python(nb::handle value) {
  if (value.is_none()) return {};
  if (is_integer(value)) return cast_or_carried<std::int64_t>(value);
  if (is_number(value)) return nb::cast<double>(value);
  if (nb::isinstance<nb::bool_>(value)) return nb::cast<bool>(value);
  if (is_text(value)) return text_from_python(value);
  if (nb::isinstance<nb::bytes>(value)) {
    const auto bytes = nb::borrow<nb::bytes>(value);
    return SharedBytes({bytes.c_str(), bytes.size()}, share(value));
  }
  if (is_list_of_integers(value)) return cast_or_carried<std::vector<std::int64_t>>(value);
  if (is_list_of_numbers(value)) return cast_or_carried<std::vector<double>>(value);
  if (is_list_of(value, is_text)) return cast_or_carried<std::vector<std::string>>(value);
  if (is_list_of(value, is_list_of_integers))
    return cast_or_carried<std::vector<std::vector<std::int64_t>>>(value);
  if (is_list_of(value, is_list_of_numbers)) return cast_or_carried<std::vector<std::vector<double>>>(value);
  return field_from_object(value);
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

}  // namespace

nb::dict record_to_python(const Record& record) {
  nb::dict sample;
  for (const Record::Field& field : record) sample[text_to_python(field.name())] = field_to_python(field);
  return sample;
}

Record record_from_python(nb::handle sample) {
  if (!nb::isinstance<nb::dict>(sample))
    throw Error(fmt::format("a sample must be a dict, not {}", Py_TYPE(sample.ptr())->tp_name));
  Record record;
  record.reserve(nb::len(sample));
  for (const auto [name, value] : nb::borrow<nb::dict>(sample)) {
    if (!nb::isinstance<nb::str>(name))
      throw Error(fmt::format("a field's name must be a str, not {}", Py_TYPE(name.ptr())->tp_name));
    record.set(text_from_python(name), field_from_python(value));
  }
  return record;
}

}  // namespace millstream::python
