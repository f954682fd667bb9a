#include "millstream/trainer/ranks.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <cstring>

#include "millstream/pipeline/detail/module.hpp"
#include "millstream/pipeline/open_options.hpp"
#include "millstream/trainer/detail/transport.hpp"

namespace millstream {
namespace {

/// As Open MPI's mpirun, a PMI launcher or srun tells it. A batch script alone sets none of these.
int processes_launched() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* text = secure_getenv(name);
    int count = 0;
    if (text != nullptr && std::from_chars(text, text + std::strlen(text), count).ec == std::errc())
      return count;
  }
  return 1;
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

cpu_set_t allowed_cores() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  return cores;
}

}  // namespace

Ranks::Ranks(std::shared_ptr<detail::Transport> transport)
    : transport_(std::move(transport)), share_(transport_->share()) {
  const std::vector<std::string> hosts = gather(host_name());
  local_rank_ = static_cast<int>(std::count(hosts.begin(), hosts.begin() + rank(), hosts[rank()]));
  const cpu_set_t cores = allowed_cores();
  const std::vector<std::string> places =
      gather(hosts[rank()] + std::string(reinterpret_cast<const char*>(&cores), sizeof cores));
  own_cores_ = std::max(1, CPU_COUNT(&cores) / static_cast<int>(std::ranges::count(places, places[rank()])));
}

Ranks Ranks::join() {
  const int launched = processes_launched();
  if (launched <= 1) return {};
  std::shared_ptr<detail::Transport> transport;
  reinterpret_cast<decltype(&millstream_open_mpi)>(detail::module_function(
      "mpi", "millstream_open_mpi", "install the MPI library that Millstream was built with",
      {"MPI", "build where CMake finds MPI, as Debian's libopenmpi-dev gives it"}))(transport);
  // Each would otherwise train alone, and they would fight over one folder.
  if (const int joined = transport->share().ranks; joined != launched) {
    throw Error(fmt::format("{} processes were launched, but MPI has joined {}", launched, joined),
                "use the mpirun of the MPI that Millstream was built with, or srun --mpi=pmix");
  }
  transport->set_timeout(default_timeout);
  return Ranks(std::move(transport));
}

void Ranks::set_timeout(std::chrono::duration<double> timeout) const {
  detail::require(timeout.count() >= 0 && timeout <= std::chrono::years(10),
                  "the ranks' timeout must be from 0 to 10 years");
  if (!transport_) return;
  auto seconds = static_cast<float>(rank() == 0 ? timeout.count() : 0);
  transport_->sum({&seconds, 1});
  transport_->set_timeout(std::chrono::duration<double>(seconds));
}

int Ranks::cores() const { return std::min(available_cores(), own_cores_); }

std::vector<std::string> Ranks::gather(std::string bytes) const {
  return transport_ ? transport_->gather(bytes) : std::vector{std::move(bytes)};
}

std::string Ranks::broadcast(std::string bytes) const {
  if (transport_) transport_->broadcast(bytes);
  return bytes;
}

bool Ranks::any(bool condition) const {
  float votes = condition ? 1 : 0;
  if (transport_) transport_->sum({&votes, 1});
  return votes > 0;
}

void Ranks::abort(int status) const {
  if (transport_) transport_->abort(status);
  std::_Exit(status);
}

}  // namespace millstream
