#pragma once

#include <filesystem>
#include <optional>

namespace millstream::detail {

/// The tightest CPU quota on this process's cgroup (v1 or v2) or its ancestors, in cores, rounded up.
std::optional<int> cpu_quota(const std::filesystem::path& root = "/");

/// How many ranks a launcher has started on this machine, which share its memory and its CPU quota.
int ranks_on_this_machine();

/// The size of a oneTBB arena for `requested` threads, where 0 means all available cores.
int usable_threads(int requested);

}  // namespace millstream::detail
