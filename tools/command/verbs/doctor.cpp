#include <fmt/format.h>
#include <tbb/version.h>

#include <chrono>

#include "flags/device_choice.hpp"
#include "millstream/command/shared_flags.hpp"
#include "millstream/model/detail/operator_checks.hpp"
#include "millstream/pipeline/detail/cores.hpp"
#include "millstream/pipeline/detail/gpu.hpp"
#include "millstream/pipeline/detail/gpu_presence.hpp"
#include "millstream/trainer/detail/all_reduce_check.hpp"
#include "training/launch.hpp"
#include "verbs.hpp"

namespace millstream::command {
namespace {

double pinned_gigabytes_per_second(detail::Gpu& gpu) {
  constexpr std::size_t bytes = std::size_t{64} << 20U;
  constexpr int copies = 16;
  const auto pinned = gpu.allocate_pinned(bytes);
  const auto memory = gpu.allocate(bytes);
  gpu.copy_and_wait(memory.get(), pinned.get(), bytes, nullptr);  // The first copy pays for setting up.

  const auto start = std::chrono::steady_clock::now();
  for (int i = 1; i < copies; ++i) gpu.copy(memory.get(), pinned.get(), bytes, nullptr);
  gpu.copy_and_wait(memory.get(), pinned.get(), bytes, nullptr);
  return copies * (bytes / 1e9) /
         std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void check_gpu(Device device, Report& report) {
  report.add("pinned_copy_gb_per_s", pinned_gigabytes_per_second(*detail::open_gpu(device)));
  Scope scope({.device = device});
  report.add("libraries", detail::describe_maths(scope));
  std::vector<Json> operators;
  Report::Rows rows;
  for (const auto& check : detail::compare_operators_with_cpu(scope)) {
    operators.push_back({{"name", check.type}, {"passed", check.passed()}, {"error", check.error}});
    rows.push_back({{"name", check.type},
                    {"result", check.passed() ? "ok" : "WRONG"},
                    {"distance from the CPU", fmt::format("{:.1e}", check.error)}});
    if (!check.passed()) report.fail(Error("some operators give other results on the GPU than on the CPU"));
  }
  report.add_json("operators", operators)
      .tabulate("operators", {"name", "result", "distance from the CPU"}, rows);
}

void check_gpus_together(int gpus, Report& report) try {
  detail::check_all_reduce_on_gpus(gpus);
  report.add("all_reduce", fmt::format("ok on {} GPU{}, through NCCL", gpus, gpus > 1 ? "s" : ""));
} catch (const RunFault& error) {
  report.add("all_reduce", error.what());  // One process needs no NCCL.
}

void check_ranks_together(const Ranks& ranks, Device device, Report& report) {
  detail::check_all_reduce(ranks, device);
  report.add("all_reduce", fmt::format("ok on {} ranks, through MPI{}", ranks.count(),
                                       device == Device::cpu() ? "" : " and NCCL"));
}

Report examine_machine(const Common& common) {
  Report report;
  report.add("version", MILLSTREAM_VERSION)
      .add("compiler", MILLSTREAM_COMPILER)
      .add("tbb", TBB_runtime_version());
  report.add("cores", available_cores());
  if (const auto quota = detail::cpu_quota()) report.add("quota", *quota);

  const Ranks& ranks = common.ranks;
  int gpus = 0;
  Device device;
  try {
    gpus = detail::count_gpus();
    report.add("gpus", gpus);
    for (int index = 0; index < gpus; ++index) {
      report.add(to_string(Device::cuda(index)), detail::open_gpu(Device::cuda(index))->describe());
    }
    if (common.device != "cpu") {
      device = own_gpu(ranks, gpus);
      check_gpu(device, report);
      if (ranks.count() == 1) check_gpus_together(gpus, report);
    }
  } catch (const Error& error) {
    // Having no GPU is a finding, and a fault only if one was asked for or lies idle.
    if (gpus == 0) report.add("gpus", 0).add("cuda", error.what());
    if (gpus > 0 || common.device == "cuda" || (common.device == "auto" && detail::gpu_is_present(error)))
      report.fail(error);
  }
  if (ranks.count() == 1) return report;
  report.throw_if_failed();  // Only the first rank's report is printed.
  check_ranks_together(ranks, device, report);
  return report;
}

}  // namespace

Action declare_doctor(Flags& flags) {
  flags.describe(
      "On a GPU, it runs every operator forward and backward, compares the results with the CPU's, and "
      "measures the rate of pinned copies. An operator passes if no value is off by more than 0.00005 of the "
      "largest in its result. It then checks an all-reduce over all the GPUs or, under `mpirun` or `srun`, "
      "over the ranks.");
  flags.describe("The exit status is 1 if a check fails, or if the machine has a GPU that cannot be used.");
  flags.add_example("--device cuda");
  flags.describe_result(
      "With --json, the result has `version`, `compiler`, `tbb`, `cores`, `gpus` and, under a CPU quota, "
      "`quota`. Without a GPU, `cuda` says why there is none. With one, it has a description of each GPU, "
      "`pinned_copy_gb_per_s`, `libraries` and `operators`. With a GPU or several ranks, it has "
      "`all_reduce`.");
  add_device(flags, flags.common().device);
  flags.once_parsed([&ranks = flags.common().ranks] { ranks = Ranks::join(); });
  add_stuck_minutes(flags);
  return examine_machine;
}

}  // namespace millstream::command
