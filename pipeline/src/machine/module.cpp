#include "millstream/pipeline/detail/module.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

#include "millstream/pipeline/error.hpp"

namespace millstream::detail {

void* module_function(const char* module, const char* function, const char* hint,
                      const ModuleFeature& feature) {
  static const char in_this_library = 0;
  Dl_info library{};
  dladdr(&in_this_library, &library);
  const auto path =
      std::filesystem::path(library.dli_fname).replace_filename(fmt::format("libmillstream_{}.so", module));
  if (!std::filesystem::exists(path)) {
    throw RunFault(fmt::format("{} cannot be used: Millstream was built without it", feature.name),
                   feature.hint_if_not_built);
  }

  // It is never closed, since what it makes may live until the program ends.
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* address = handle != nullptr ? dlsym(handle, function) : nullptr;
  if (address != nullptr) return address;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message per thread.
  throw RunFault(fmt::format("{} cannot be used: {}", feature.name, dlerror()), hint);
}

}  // namespace millstream::detail
