#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

#include "binding.hpp"
#include "millstream/pipeline/detail/fork.hpp"
#include "millstream/readers/detail/serial_opencv.hpp"

std::size_t millstream::python::place_among(std::string_view what, std::string_view text,
                                            std::initializer_list<std::string_view> names) {
  const auto* found = std::ranges::find(names, text);
  if (found == names.end())
    throw std::invalid_argument(
        fmt::format("{}: '{}' is none of '{}'", what, text, fmt::join(names, "', '")));
  return found - names.begin();
}

NB_MODULE(_core, module) {
  using namespace millstream::python;
  // A daemon thread, or a call that outlasts the interpreter, rightly holds objects to the end.
  nb::set_leak_warnings(false);
  // A forked child may well end by sys.exit. Whoever has used oneTBB then takes its locks, which may be held.
  millstream::detail::leave_onetbb_at_forks();
  millstream::detail::make_opencv_serial();
  module.attr("version") = MILLSTREAM_VERSION;
  const nb::class_<Records> records(module, "Records");
  const nb::class_<Batches> batches(module, "Batches");

  bind_errors(module);
  bind_arrays(module);
  bind_sources(module);
  bind_ready_made(module);
  bind_tokens(module);
  bind_parquet(module);
  bind_shards(module);
  bind_stages(module);
  bind_callables(module);
  bind_dictionary(module);
  bind_ocr(module);
  bind_transforms(module);
  bind_epoch(module);
  bind_dropin(module);
}
