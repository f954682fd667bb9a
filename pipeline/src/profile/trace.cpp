#include "millstream/pipeline/detail/trace.hpp"

#ifdef MILLSTREAM_NVTX
#include <nvtx3/nvToolsExt.h>
#else
namespace {
void nvtxRangePushA(const char* /*name*/) {}  // NOLINT(readability-identifier-naming)
void nvtxRangePop() {}                        // NOLINT(readability-identifier-naming)
}  // namespace
#endif

namespace millstream::detail {

TraceRange::TraceRange(const std::string& name) { nvtxRangePushA(name.c_str()); }
TraceRange::~TraceRange() { nvtxRangePop(); }

}  // namespace millstream::detail
