// Millstream's training steps, for bench/compare. pytorch.py has the same networks, weights and batches.
//
//     training_contestant train-mlp|train-ocr|train-ctr|train-lstm - [threads=2] [batch=N] [gpu=0]

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <stdexcept>

#include "millstream/model/ctr_network.hpp"
#include "millstream/model/layers.hpp"
#include "millstream/model/mlp_network.hpp"
#include "millstream/model/ocr_network.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/trainer/optimizer.hpp"
#include "protocol.hpp"

namespace {

namespace ms = millstream;
using Count = std::int64_t;

/// Numbers that follow from their place alone, so that Python can make them too.
class Draws {
 public:
  template <class E = std::int32_t>
  std::vector<E> below(Count count, std::uint32_t bound) {
    std::vector<E> values(count);
    for (E& value : values) {
      std::uint32_t bits = ++drawn_ * 0x9e3779b1U;
      bits = (bits ^ (bits >> 16U)) * 0x85ebca6bU;
      bits = (bits ^ (bits >> 13U)) * 0xc2b2ae35U;
      value = static_cast<E>((bits ^ (bits >> 16U)) % bound);
    }
    return values;
  }

  ms::Tensor uniform(const ms::Shape& shape, double mean = 0, double deviation = 1) {
    std::vector<float> values = below<float>(ms::size_of(shape), 1U << 16U);
    for (float& value : values)
      value = static_cast<float>(mean + deviation * std::numbers::sqrt3 * (value / 32768 - 1));
    return ms::Tensor::from(std::move(values), shape);
  }

 private:
  std::uint32_t drawn_ = 0;
};

template <class E>
ms::Tensor list(const std::vector<E>& values) {
  return ms::Tensor::from(values, {std::ssize(values)});
}

ms::Tensor even_offsets(Count rows, Count length) {
  std::vector<std::int32_t> offsets(rows + 1);
  for (Count row = 0; row <= rows; ++row) offsets[row] = static_cast<std::int32_t>(row * length);
  return list(offsets);
}

struct Workload {
  Count batch_size;
  int batches;  // Taken in turn.
  ms::Optimizer optimizer;
  void (*build)(ms::Network&);
  std::vector<ms::Column> (*columns)(Draws&, Count rows);
};

Workload mlp() {
  return {128, 64, ms::Adam(), [](ms::Network& network) { ms::build_mlp_network(network); },
          [](Draws& draws, Count rows) -> std::vector<ms::Column> {
            return {{draws.uniform({rows, 784}), "pixel"}, {list(draws.below(rows, 10)), "label"}};
          }};
}

Workload ocr() {
  constexpr int symbols = 78;
  constexpr Count length = 8;
  return {
      16, 16, ms::Adam(), [](ms::Network& network) { ms::build_ocr_network(network, {.symbols = symbols}); },
      [](Draws& draws, Count rows) -> std::vector<ms::Column> {
        return {
            {ms::Tensor::from(draws.below<std::uint8_t>(rows * 46 * 173, 256), {rows, 46, 173, 1}), "image"},
            {list(draws.below(rows * length, symbols)), "label", ms::Layout::ragged,
             even_offsets(rows, length)}};
      }};
}

/// The sizes of the fields, as in prepared Avazu data. A sample has one index in each.
constexpr std::array deep_fields{7, 5, 15, 15, 5, 5, 24};
constexpr std::array wide_fields{10'000, 10'000, 10'000, 10'000'000};

std::int32_t width_of(std::span<const int> fields) { return std::reduce(fields.begin(), fields.end()); }

ms::Column sparse(Draws& draws, Count rows, const char* name, std::span<const int> fields) {
  const Count length = std::ssize(fields);
  std::vector<std::int32_t> indices(rows * length);
  for (Count field = 0; field < length; ++field) {
    const std::vector<std::int32_t> drawn = draws.below(rows, fields[field]);
    for (Count row = 0; row < rows; ++row)
      indices[row * length + field] = width_of(fields.first(field)) + drawn[row];
  }
  return {list(std::vector(indices.size(), 1.0F)),
          name,
          ms::Layout::sparse,
          even_offsets(rows, length),
          {},
          list(indices),
          width_of(fields)};
}

Workload ctr() {
  return {10'000, 32, ms::AdaGrad{.rate = 0.05},
          [](ms::Network& network) {
            ms::build_ctr_network(network, width_of(deep_fields), width_of(wide_fields));
          },
          [](Draws& draws, Count rows) -> std::vector<ms::Column> {
            return {sparse(draws, rows, "dnn_input", deep_fields),
                    sparse(draws, rows, "lr_input", wide_fields),
                    {list(draws.below<float>(rows, 2)), "click"}};
          }};
}

/// The Globally Normalized Reader's three layers over a document, under a score for each word.
void build_lstm_stack(ms::Network& network) {
  constexpr Count units = 200;
  const auto matrix = [&](Count rows, Count columns) {
    return network.parameter(
        {.name = network.next_layer("w"), .shape = {rows, columns}, .deviation = 1 / std::sqrt(rows)});
  };
  std::string x = network.input({.name = "words", .layout = ms::Layout::ragged, .shape = {300}});
  for (int layer = 0; layer < 3; ++layer) {
    std::vector<std::string> ways;
    for (const bool reverse : {false, true}) {
      const std::string input = matrix(network.scope()[x].shape().back(), 4 * units);
      const std::string recurrent = matrix(units, 4 * units);
      const std::string bias = network.parameter({.name = network.next_layer("b"), .shape = {4 * units}});
      const std::string projected = network.add(ms::ops::mul(x, input, network.next_layer("mul")));
      ways.push_back(network.add(ms::ops::lstm(projected, ms::offsets_name("words"), recurrent, bias,
                                               network.next_layer("lstm"), reverse)));
    }
    x = ms::layers::concat(network, ways);
  }
  const std::string scores = ms::layers::dense(network, {x}, 1);
  const std::string targets = network.input({.name = "targets", .layout = ms::Layout::ragged, .shape = {1}});
  network.set_loss({network.add(ms::ops::squared_error(scores, targets, "cost"))});
}

/// Documents are of one length, which spares PyTorch both padding and packing.
Workload lstm() {
  constexpr Count words = 150;
  return {32, 4, ms::Adam(), build_lstm_stack, [](Draws& draws, Count rows) -> std::vector<ms::Column> {
            return {
                {draws.uniform({rows * words * 300}), "words", ms::Layout::ragged, even_offsets(rows, words)},
                {draws.uniform({rows * words}), "targets", ms::Layout::ragged, even_offsets(rows, words)}};
          }};
}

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
  const auto learn = [&](const ms::Batch& batch) {
    const ms::Step step{.training = true, .number = ++updates};
    network.forward(batch, step);
    network.backward();
    const ms::Tensor losses = network.scope()[network.loss().values].read();
    update.run(network.scope(), step);
    const auto values = losses.values<float>();
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(batch.size());
  };

  // The loss of one batch before and after an update, which depends on every gradient and on the optimizer.
  const double before = learn(batches[0]);
  const double after = learn(batches[0]);
  serve(
      [&] {
        if (!std::isfinite(learn(batches[updates % workload.batches])))
          throw std::runtime_error("it has diverged");
        return workload.batch_size;
      },
      fmt::format(R"({{"parameters": {}, "loss": {}, "next_loss": {}}})", parameters, before, after));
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
