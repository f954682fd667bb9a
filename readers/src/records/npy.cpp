#include "millstream/readers/npy.hpp"

#include "records/npy_file.hpp"

namespace millstream {

void save_npy(const std::filesystem::path& path, const Tensor& tensor) {
  std::string file = detail::npy_header_for(tensor);
  file.append(static_cast<const char*>(tensor.data()), tensor.bytes());
  detail::replace_file(path, file, detail::Sync::no);
}

Tensor load_npy(const std::filesystem::path& path, const NpyOptions& options) {
  const detail::NpyFile file(path, options);
  return file.read(0, file.shape());
}

}  // namespace millstream
