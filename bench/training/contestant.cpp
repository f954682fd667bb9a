// Millstream's training steps, for bench/compare. pytorch.py has the same networks, weights and batches.
//
//     training_contestant train-mlp|train-ocr|train-ctr|train-lstm - [threads=2] [batch=N] [gpu=0]

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <stdexcept>

#include "millstream/pipeline.hpp"
#include "protocol.hpp"
#include "workloads.hpp"

namespace {

std::vector<ms::Batch> batches_on(ms::Device device, const Workload& workload, Draws& draws) {
  std::vector<ms::Batch> batches;
  batches.reserve(workload.batches);
  for (int i = 0; i < workload.batches; ++i)
    batches.emplace_back(workload.columns(draws, workload.batch_size),
                         std::vector<ms::Origin>(workload.batch_size));
  const auto reader = ms::range(workload.batches) | ms::map([&](Count i) { return batches[i]; });
  std::vector<ms::Batch> delivered;
  for (const ms::Batch& batch : (reader | ms::prefetch(device)).open()) delivered.push_back(batch);
  return delivered;
}

void compete(const Workload& workload, const ms::ScopeOptions& scope) {
  ms::Network network({.scope = scope});
  workload.build(network);
  Draws draws;
  Count parameters = 0;
  for (const ms::Parameter& parameter : network.parameters()) {
    if (parameter.trainable) parameters += ms::size_of(parameter.shape);
    if (parameter.deviation != 0)
      network.scope()[parameter.name].assign(draws.uniform(parameter.shape, 0, parameter.deviation));
  }
  const std::vector<ms::Batch> batches = batches_on(scope.device, workload, draws);

  const ms::Net update = ms::optimizer_net(network, workload.optimizer);
  Count updates = 0;
  const auto learn = [&](const ms::TransposedBatch& batch) {
    const ms::Step step{.training = true, .number = ++updates};
    network.forward(batch, step);
    network.backward();
    const ms::Tensor losses = network.scope()[network.loss().values].read();
    update.run(network.scope(), step);
    const auto values = losses.values<float>();
    const double loss = std::accumulate(values.begin(), values.end(), 0.0);
    if (!std::isfinite(loss)) throw std::runtime_error("it has diverged");
    return loss / static_cast<double>(workload.batch_size);
  };

  // The loss of one batch before and after an update, which depends on every gradient and on the optimizer.
  const double before = learn({batches[0]});
  const double after = learn({batches[0]});
  const std::string facts =
      fmt::format(R"({{"parameters": {}, "loss": {}, "next_loss": {}}})", parameters, before, after);

  std::vector<std::string> sparse;
  for (const ms::NetworkInput& input : network.inputs()) {
    if (input.layout == ms::Layout::sparse) sparse.push_back(input.column);
  }
  const auto batch_at = [&](Count update) { return batches[update % workload.batches]; };
  if (sparse.empty()) {
    const auto step = [&] {
      learn({batch_at(updates)});
      return workload.batch_size;
    };
    return serve(step, facts);
  }

  // As in the trainer, a reader transposes each batch anew, and it does so on the same cores.
  auto run =
      ms::with_transposes(ms::range(INT32_MAX) | ms::map(batch_at), sparse).open({.threads = scope.threads});
  auto next = run.begin();
  const auto step = [&] {
    learn(*next);
    ++next;
    return workload.batch_size;
  };
  serve(step, facts);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const std::map<std::string, Workload> workloads{
      {"train-mlp", mlp()}, {"train-ocr", ocr()}, {"train-ctr", ctr()}, {"train-lstm", lstm()}};
  if (arguments.size() < 2 || !workloads.contains(arguments[0]))
    throw std::invalid_argument("give train-mlp, train-ocr, train-ctr or train-lstm, and then -");
  Workload workload = workloads.at(arguments[0]);
  std::map<std::string, Count> settings{{"threads", 2}, {"batch", workload.batch_size}, {"gpu", 0}};
  for (const std::string& setting : std::span(arguments).subspan(2)) {
    const std::string name = setting.substr(0, setting.find('='));
    if (name == setting || !settings.contains(name))
      throw std::invalid_argument("the settings are threads=N, batch=N and gpu=0|1");
    settings[name] = std::stoll(setting.substr(name.size() + 1));
  }
  workload.batch_size = settings["batch"];
  compete(workload, {.device = settings["gpu"] != 0 ? ms::Device::cuda() : ms::Device::cpu(),
                     .threads = static_cast<int>(settings["threads"])});
} catch (const std::exception& error) {
  std::cerr << "training_contestant: " << error.what() << '\n';
  return 1;
}
