// A .npy file is refused, or gives a tensor that is the same whole and row by row.

#include "millstream/readers/npy.hpp"

#include "harness.hpp"

namespace {

std::string_view contents_of(const ms::Tensor& tensor) {
  return {static_cast<const char*>(tensor.data()), tensor.bytes()};
}

}  // namespace

extern "C" int fuzz_npy(const std::uint8_t* data, std::size_t size) {
  const std::string path = file_of(as_text(data, size));
  const auto tensor = unless_refused([&] { return ms::load_npy(path); });
  if (!tensor) return 0;
  expect(tensor->size() <= size, "each value takes a byte of the file");
  if (tensor->shape().empty() || tensor->size() == 0) return 0;

  std::string rows;
  for (const ms::Tensor& row : ms::npy_rows(path).open({.threads = 1})) rows += contents_of(row);
  expect(rows == contents_of(*tensor), "the rows make up the array");
  return 0;
}
