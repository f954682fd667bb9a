#include <nanobind/ndarray.h>
#include <sys/mman.h>

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "binding.hpp"
#include "millstream/pipeline/source.hpp"
#include "millstream/readers/file.hpp"

// What millstream.torch needs beyond the public stages.
namespace millstream::python {
namespace {

using Places = nb::ndarray<const std::uint64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using MappedBytes = nb::ndarray<nb::numpy, std::uint8_t, nb::ndim<1>>;

struct PickedFile {
  std::string path;
  std::uint64_t place = 0;
};

/// The bytes of a str or a Path, as the operating system knows them.
std::string encoded_path(nb::handle path) {
  PyObject* encoded = nullptr;
  if (PyUnicode_FSConverter(path.ptr(), static_cast<void*>(&encoded)) == 0) throw nb::python_error();
  const auto bytes = nb::steal<nb::bytes>(encoded);
  return {bytes.c_str(), bytes.size()};
}

/// Records whose field `image` is a file that a sampler picked. A sample's id is its place in the epoch of
/// all ranks, so its random draws do not depend on which rank reads it, or on where the epoch was resumed.
Records picked_files(const nb::list& paths, const Places& places) {
  detail::require(paths.size() == places.size(), "picked_files: each path needs a place");
  auto files = std::make_shared<std::vector<PickedFile>>();
  files->reserve(paths.size());
  for (const nb::handle path : paths) files->push_back({encoded_path(path), places(files->size())});

  return source<Record>("sampler", [files](Source<Record> out) -> Sequence<Record> {
    for (const PickedFile& file : *files) {
      set_next_id(out, file.place);
      co_yield out.file_slot(file.path, [&file] {
        Record record;
        record.set("image", File{file.path});
        return record;
      });
    }
  });
}

class SharedMapping {
 public:
  SharedMapping(int file, std::size_t size)
      : start_(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)), size_(size) {
    if (start_ != MAP_FAILED) return;
    PyErr_SetFromErrno(PyExc_OSError);
    throw nb::python_error();
  }
  SharedMapping(const SharedMapping&) = delete;
  SharedMapping& operator=(const SharedMapping&) = delete;
  ~SharedMapping() { munmap(start_, size_); }

  void* start() const { return start_; }

 private:
  void* start_;
  std::size_t size_;
};

/// A file as a writable array. Python's own mmap would keep a descriptor open for each batch that is held.
MappedBytes map_file(int file, std::size_t size) {
  auto mapping = std::make_unique<SharedMapping>(file, size);
  const nb::capsule owner(mapping.get(),
                          [](void* held) noexcept { delete static_cast<SharedMapping*>(held); });
  return {mapping.release()->start(), {size}, owner};
}

}  // namespace

void bind_dropin(nb::module_& module) {
  module.def("picked_files", &picked_files);
  module.def("map_file", &map_file);
}

}  // namespace millstream::python
