// lone_rank RANK computes|writes|reads: that rank does so for three times the job's timeout, while the others
// wait for it. What it reads never comes.

#include <chrono>
#include <fstream>
#include <string>
#include <thread>

#include "millstream/pipeline/sources.hpp"
#include "millstream/trainer/ranks.hpp"

namespace ms = millstream;
using std::chrono::milliseconds;
using std::chrono::steady_clock;

namespace {

constexpr milliseconds timeout(500);

void work_alone(const std::string& work) {
  if (work == "reads") {
    const auto stalled = [](int) {
      std::this_thread::sleep_for(std::chrono::hours(1));
      return 0;
    };
    auto run = (ms::items(std::vector{0}) | ms::map(stalled)).open({.stall_after = timeout / 2});
    for (auto next = run.begin(); next != run.end();) ++next;
  }
  std::ofstream file("/dev/null");
  for (const auto end = steady_clock::now() + 3 * timeout; steady_clock::now() < end;) {
    if (work != "writes") continue;
    file << std::string(8192, 'x') << std::flush;
    std::this_thread::sleep_for(timeout / 4);
  }
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int /*count*/, char** arguments) {
  const ms::Ranks ranks = ms::Ranks::join();
  ranks.set_timeout(timeout);
  if (ranks.rank() == std::stoi(arguments[1])) work_alone(arguments[2]);
  return ranks.any(false) ? 1 : 0;
}
