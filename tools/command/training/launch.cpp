#include "launch.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <utility>

#include "millstream/command/log.hpp"

namespace millstream::command {

void join_ranks(Common& common) {
  const char* world = secure_getenv("WORLD_SIZE");
  const bool is_one_of_many =
      secure_getenv("RANK") != nullptr && world != nullptr && std::string_view(world) != "1";
  // If srun started torchrun, all its children have inherited the same rank of srun's.
  if (!is_one_of_many || secure_getenv("TORCHELASTIC_RUN_ID") == nullptr) common.ranks = Ranks::join();
  if (!common.leads()) silence_log();
  if (is_one_of_many && common.ranks.count() == 1) {
    throw Error(
        fmt::format(
            "RANK is set and WORLD_SIZE is {}, as under torchrun, whose processes cannot train together here",
            world),
        "launch with mpirun or srun; under torchrun, feed a PyTorch program from "
        "millstream.torch.DataLoader; to train a model in each process, unset WORLD_SIZE");
  }
}

void add_stuck_minutes(Flags& flags) {
  using Minutes = std::chrono::duration<double, std::ratio<60>>;
  double& minutes = flags.keep(Minutes(Ranks::default_timeout).count());
  flags
      .real("--stuck-minutes", minutes,
            "Ends a job of several ranks, without saving, once no rank has worked for this many minutes. "
            "With 0, there is no limit.")
      .within(0, 1e6)
      .under(headings::general)
      .incidental();
  flags.once_parsed([&flags, &minutes] { flags.common().ranks.set_timeout(Minutes(minutes)); });
}

std::string launcher_of(const Ranks& ranks) {
  if (ranks.count() == 1) return "";
  const bool by_srun =
      secure_getenv("SLURM_STEP_NUM_TASKS") != nullptr && secure_getenv("OMPI_COMM_WORLD_SIZE") == nullptr;
  if (!by_srun) return fmt::format("mpirun -np {} ", ranks.count());
  std::string launcher = fmt::format("srun --mpi=pmix --ntasks {} ", ranks.count());
  // Outside its allocation, srun would otherwise ask for no GPU.
  for (const auto& [flag, variable] :
       {std::pair("nodes", "SLURM_STEP_NUM_NODES"), {"gpus-per-node", "SLURM_GPUS_ON_NODE"}}) {
    if (const char* value = secure_getenv(variable)) launcher += fmt::format("--{} {} ", flag, value);
  }
  return launcher;
}

}  // namespace millstream::command
