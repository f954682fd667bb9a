#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "binding.hpp"

// How the engine's threads meet the interpreter. Two rules keep that free of deadlocks: nobody waits for the
// engine while holding the GIL, and no destructor of a sample or a stage waits for the GIL.
namespace millstream::python {

/// A reference to a Python object that any thread may copy or drop.
using Shared = std::shared_ptr<PyObject>;

/// The caller holds the GIL.
Shared share(nb::handle object);
/// Lets go of the objects that were dropped by threads without the GIL. The caller holds it.
void release_dropped();

/// Holds the GIL, on any thread. Throws a RunFault once the interpreter has begun to exit.
class WithGil {
 public:
  WithGil();
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil();

 private:
  PyGILState_STATE state_;
};

/// Releases the GIL. Unlike nanobind's guard, it is safe on a daemon thread while the interpreter exits.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_;
};

/// From now on, no thread of the engine enters the interpreter.
void lock_out_threads();

// These two run a user's code, which may still be under way when the interpreter exits.
nb::object call(nb::handle function, nb::handle first = {}, nb::handle second = {});
/// An invalid object at the end.
nb::object next_of(nb::handle iterator);

/// A Python exception on its way through the engine.
class PythonFailure : public std::runtime_error {
 public:
  explicit PythonFailure(nb::handle exception);

  nb::handle exception() const { return exception_.get(); }

 private:
  Shared exception_;
};

/// Throws it as a PythonFailure, inside a RunFault if it is one that must not be skipped.
[[noreturn]] void throw_failure(const nb::python_error& error);

/// Does `work` with the GIL. nanobind's own exception needs the GIL to be destroyed, so it does not escape.
template <class Work>
auto in_python(const Work& work) {
  const WithGil gil;
  try {
    return work();
  } catch (const nb::python_error& error) {
    throw_failure(error);
  }
}

/// Bytes that are not UTF-8 survive the round trip, as in Python's own file names.
nb::str text_to_python(std::string_view text);
std::string text_from_python(nb::handle text);

/// The millstream.Error with the same parts.
nb::object error_to_python(const Error& error);

/// Runs Python's signal handlers, and throws what they raise. The caller need not hold the GIL.
inline void attend_to_signals() {
  in_python([] {
    if (PyErr_CheckSignals() != 0) nb::raise_python_error();
  });
}

}  // namespace millstream::python
