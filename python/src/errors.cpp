// Exceptions in both directions. What they say in Python is in _errors.py.

#include <exception>
#include <utility>

#include "interpreter.hpp"

namespace millstream::python {
namespace {

nb::module_ errors_module() { return nb::module_::import_("millstream._errors"); }

/// The Python exception that `error` stems from, or an invalid handle.
nb::handle original_of(const std::exception& error) {
  if (const auto* failure = dynamic_cast<const PythonFailure*>(&error)) return failure->exception();
  try {
    std::rethrow_if_nested(error);
  } catch (const std::exception& inner) {
    return original_of(inner);
  }
  return {};
}

void raise_in_python(nb::handle exception) {
  PyErr_Restore(exception.type().inc_ref().ptr(), exception.inc_ref().ptr(),
                PyException_GetTraceback(exception.ptr()));
}

nb::object error_of_class(const char* name, const Error& error) {
  return errors_module().attr(name)(text_to_python(error.what()), text_to_python(error.hint()),
                                    text_to_python(error.file()), error.line(), error.stage(),
                                    text_to_python(error.cause()));
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const PythonFailure& failure) {
    raise_in_python(failure.exception());
  } catch (const Error& error) {
    const nb::object ours = error_of_class(detail::is_run_fault(thrown) ? "RunFault" : "Error", error);
    const nb::handle original = original_of(error);
    if (original) errors_module().attr("note_origin")(original, ours);
    raise_in_python(original ? original : ours);
  }
}

}  // namespace

PythonFailure::PythonFailure(nb::handle exception)
    : runtime_error(text_from_python(errors_module().attr("summary")(exception))),
      exception_(share(exception)) {}

void throw_failure(const nb::python_error& error) {
  try {
    throw PythonFailure(error.value());
  } catch (const PythonFailure& failure) {
    if (nb::cast<bool>(errors_module().attr("is_skippable")(error.value()))) throw;
    std::throw_with_nested(RunFault(failure.what()));
  }
}

nb::object error_to_python(const Error& error) { return error_of_class("Error", error); }

void bind_errors(nb::module_& /*module*/) { nb::register_exception_translator(translate); }

}  // namespace millstream::python
