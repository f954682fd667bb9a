// An IDX file is refused, or gives an array that accounts for every byte.

#include "mnist/idx.hpp"

#include "harness.hpp"

extern "C" int fuzz_idx(const std::uint8_t* data, std::size_t size) {
  const std::string_view file = as_text(data, size);
  const auto array = unless_refused([&] { return ms::detail::parse_idx(file); });
  if (!array) return 0;
  expect(array->values == file.substr(4 + 4 * array->shape.size()), "the values follow the header");
  expect(!array->values.empty() && ms::size_of(array->shape) * array->value_bytes == array->values.size(),
         "the values fill the shape");
  return 0;
}
