#include "millstream/readers/npy.hpp"

#include <fmt/format.h>

#include <array>

#include "millstream/pipeline/detail/files.hpp"

namespace millstream {

void save_npy(const std::filesystem::path& path, const Tensor& tensor) {
  constexpr std::array types{"|u1", "<i4", "<i8", "<f4", "<f8"};
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   types.at(static_cast<std::size_t>(tensor.dtype())),
                                   fmt::join(tensor.shape(), ", "), tensor.shape().size() == 1 ? "," : "");
  // Ten bytes precede the header, which is padded so that the values start at a multiple of 64.
  header.append(63 - (10 + header.size()) % 64, ' ').push_back('\n');

  std::string file = "\x93NUMPY";
  file += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  file += header;
  file.append(static_cast<const char*>(tensor.data()), tensor.bytes());
  detail::replace_file(path, file, detail::Sync::no);
}

}  // namespace millstream
