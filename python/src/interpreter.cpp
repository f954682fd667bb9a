#include "interpreter.hpp"

#include <cxxabi.h>
#include <unistd.h>

#include <atomic>
#include <utility>

namespace millstream::python {
namespace {

std::atomic<bool> locked_out = false;

/// The list takes no lock, since a fork could leave that held.
struct Dropped {
  PyObject* object;
  Dropped* next;
};
std::atomic<Dropped*> dropped = nullptr;

void drop(PyObject* object) {
  if (locked_out) return;
  if (PyGILState_Check() != 0) return Py_DecRef(object);
  auto* entry = new Dropped{object, dropped};
  while (!dropped.compare_exchange_weak(entry->next, entry)) continue;
}

/// An interpreter that is exiting ends any thread that wants the GIL, by unwinding it. That would abort the
/// process in the first C++ frame that objects, so the thread sleeps here instead.
template <class Work>
auto or_sleep_at_exit(const Work& work) {
  try {
    return work();
  } catch (abi::__forced_unwind&) {
    for (;;) pause();
  }
}

/// Keeps an engine thread's Python state from one call to the next, and with it the values of a
/// threading.local.
class KeptThreadState {
 public:
  KeptThreadState() { PyGILState_Ensure(); }
  KeptThreadState(const KeptThreadState&) = delete;
  KeptThreadState& operator=(const KeptThreadState&) = delete;
  ~KeptThreadState() {
    if (locked_out) return;
    or_sleep_at_exit([] {
      const PyGILState_STATE state = PyGILState_Ensure();
      PyGILState_Release(PyGILState_LOCKED);
      PyGILState_Release(state);
    });
  }
};

PyGILState_STATE take_gil() {
  if (locked_out) throw RunFault("the interpreter is exiting");
  const bool is_new = PyGILState_GetThisThreadState() == nullptr;
  const PyGILState_STATE state = or_sleep_at_exit(PyGILState_Ensure);
  if (is_new) {
    thread_local const KeptThreadState kept;
  }
  return state;
}

nb::object checked(PyObject* result) {
  if (result == nullptr && PyErr_Occurred() != nullptr) nb::raise_python_error();
  return nb::steal(result);
}

}  // namespace

Shared share(nb::handle object) { return {object.inc_ref().ptr(), drop}; }

void release_dropped() {
  for (Dropped* next = dropped.exchange(nullptr); next != nullptr;) {
    const std::unique_ptr<Dropped> entry(std::exchange(next, next->next));
    or_sleep_at_exit([&entry] { Py_DecRef(entry->object); });
  }
}

WithGil::WithGil() : state_(take_gil()) { release_dropped(); }
WithGil::~WithGil() { PyGILState_Release(state_); }

WithoutGil::~WithoutGil() {
  or_sleep_at_exit([this] { PyEval_RestoreThread(state_); });
}

void lock_out_threads() { locked_out = true; }

nb::object call(nb::handle function, nb::handle first, nb::handle second) {
  return checked(or_sleep_at_exit(
      [&] { return PyObject_CallFunctionObjArgs(function.ptr(), first.ptr(), second.ptr(), nullptr); }));
}

nb::object next_of(nb::handle iterator) {
  return checked(or_sleep_at_exit([&] { return PyIter_Next(iterator.ptr()); }));
}

nb::str text_to_python(std::string_view text) {
  PyObject* decoded =
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape");
  return nb::borrow<nb::str>(checked(decoded));
}

std::string text_from_python(nb::handle text) {
  const auto bytes =
      nb::borrow<nb::bytes>(checked(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape")));
  return {bytes.c_str(), bytes.size()};
}

}  // namespace millstream::python
