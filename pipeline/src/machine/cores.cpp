#include "millstream/pipeline/detail/cores.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>

#include "machine/cgroups.hpp"
#include "millstream/pipeline/detail/fork.hpp"
#include "millstream/pipeline/error.hpp"
#include "millstream/pipeline/open_options.hpp"

namespace millstream {
namespace {

namespace fs = std::filesystem;

/// No limit is written "max" in cgroup v2 and -1 in v1.
std::optional<int> quota_of(const fs::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::ceil(quota / period));
}

}  // namespace

std::optional<int> detail::cpu_quota(const fs::path& root) {
  std::optional<int> tightest;
  for (const fs::path& group : cgroups_of("cpu", root)) {
    if (const auto quota = quota_of(group)) tightest = std::min(*quota, tightest.value_or(*quota));
  }
  return tightest;
}

int detail::ranks_on_this_machine() {
  // Those of Open MPI, MPICH, torchrun and srun. The last lists the machines, as in "4(x2),3", and the first
  // of them stands for all.
  for (const char* name :
       {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "LOCAL_WORLD_SIZE", "SLURM_STEP_TASKS_PER_NODE"}) {
    const char* text = secure_getenv(name);
    int count = 0;
    if (text != nullptr) std::from_chars(text, text + std::strlen(text), count);
    if (count > 0) return count;
  }
  return 1;
}

int available_cores() {
  // oneTBB knows the affinity mask, but not the quota.
  static const int cores = [] {
    const int allowed = tbb::info::default_concurrency();
    const std::optional<int> quota = detail::cpu_quota();
    return quota ? std::clamp(*quota / detail::ranks_on_this_machine(), 1, allowed) : allowed;
  }();
  return cores;
}

int detail::usable_threads(int requested) {
  require(requested >= 0, "the number of threads must not be negative");
  const int threads = requested > 0 ? requested : available_cores();
  if (is_forked()) return threads;  // Its runs do not use oneTBB, and reading the limit takes a lock.
  // Asking an arena for more than this only earns a warning on standard error.
  const auto limit = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return static_cast<int>(std::min<std::size_t>(threads, limit));
}

}  // namespace millstream
