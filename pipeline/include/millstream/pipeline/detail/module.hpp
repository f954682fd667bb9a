#pragma once

namespace millstream::detail {

/// Finds a function in a private module, which lies beside this library and is loaded on first use. Only
/// modules link NVIDIA's libraries, so a program starts as fast, and as surely, without them. If loading
/// fails, the Error gives the loader's reason and `hint`.
void* module_function(const char* module, const char* function, const char* hint);

}  // namespace millstream::detail
