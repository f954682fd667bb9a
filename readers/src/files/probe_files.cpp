#include "millstream/readers/detail/probe_files.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/probes.hpp"
#include "millstream/readers/file.hpp"

namespace millstream::detail {
namespace {

/// Of a large file, only the size and the middle count. A file that cannot be read gives 0.
std::uint64_t probe_of(const std::string& path) try {
  constexpr std::uint64_t most = 1U << 18U;
  const std::uint64_t size = stat_file(path).size;  // It is 0 for an LMDB's value.
  if (size <= most) return key_of(load_file({path}).contents, 0).low;

  std::string middle(most, '\0');
  read_at(*open_file(path), (size - most) / 2, middle);
  return key_of(std::pair(size, std::move(middle)), 0).low;
} catch (const Error&) {
  rethrow_if_run_fault();
  return 0;
}

}  // namespace

std::string probe_files(const std::function<std::optional<std::string>()>& next) {
  std::vector<std::string> paths;
  try {
    while (auto path = paths.size() < 1000 ? next() : std::nullopt) paths.push_back(std::move(*path));
  } catch (const Error&) {
    rethrow_if_run_fault();  // Any other is the run's to report, when it gets there.
  }
  // The repair of an only file could not be told from its replacement.
  std::vector<std::uint64_t> hashes(paths.size() > 1 ? std::min(paths.size(), probes_per_source) : 0);
  for (std::size_t i = 0; i < hashes.size(); ++i)
    hashes[i] = probe_of(paths[(2 * i + 1) * paths.size() / (2 * hashes.size())]);
  return probes_text(hashes);
}

}  // namespace millstream::detail
