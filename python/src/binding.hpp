#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstddef>
#include <initializer_list>
#include <string_view>

#include "millstream/pipeline/batch.hpp"
#include "millstream/pipeline/reader.hpp"
#include "millstream/pipeline/record.hpp"

// The module millstream._core. Its functions take positional arguments: the names, defaults and documentation
// that users see are in the package.
namespace millstream::python {

namespace nb = nanobind;

using Records = Reader<Record>;
using Batches = Reader<Batch>;

/// The place of `text` among `names`. Throws std::invalid_argument, which lists them, if it is not there.
std::size_t place_among(std::string_view what, std::string_view text,
                        std::initializer_list<std::string_view> names);

/// The case that `text` names. `names` are in the order of the enum.
template <class Enum>
Enum choice(std::string_view what, std::string_view text, std::initializer_list<std::string_view> names) {
  return static_cast<Enum>(place_among(what, text, names));
}

void bind_errors(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_sources(nb::module_& module);
void bind_ready_made(nb::module_& module);
void bind_tokens(nb::module_& module);
void bind_parquet(nb::module_& module);
void bind_shards(nb::module_& module);
void bind_stages(nb::module_& module);
void bind_callables(nb::module_& module);
void bind_dictionary(nb::module_& module);
void bind_ocr(nb::module_& module);
void bind_transforms(nb::module_& module);
void bind_epoch(nb::module_& module);
void bind_dropin(nb::module_& module);

}  // namespace millstream::python
