#include "launch.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "millstream/command/log.hpp"

namespace millstream::command {

void join_ranks(Common& common) {
  common.ranks = Ranks::join();
  if (!common.leads()) silence_log();
  const char* world = secure_getenv("WORLD_SIZE");
  if (common.ranks.count() == 1 && secure_getenv("RANK") != nullptr && world != nullptr &&
      std::string_view(world) != "1") {
    throw Error(
        fmt::format(
            "RANK is set and WORLD_SIZE is {}, as under torchrun, whose processes cannot train together here",
            world),
        "launch with mpirun or srun; to train a model in each process, unset WORLD_SIZE");
  }
}

}  // namespace millstream::command
