#pragma once

namespace millstream::detail {

/// What a module brings, for errors.
struct ModuleFeature {
  const char* name;
  const char* hint_if_not_built;
};

inline constexpr ModuleFeature cuda_feature{"CUDA", "build where CMake finds the CUDA toolkit and cuDNN"};

/// Finds a function in a private module, which lies beside this library and is loaded on first use. Only
/// modules link NVIDIA's libraries and the rare codecs, so a program starts as fast, and as surely, without
/// them. If loading fails, the Error gives the loader's reason and `hint`.
void* module_function(const char* module, const char* function, const char* hint,
                      const ModuleFeature& feature = cuda_feature);

}  // namespace millstream::detail
