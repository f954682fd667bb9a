// The CPU backend's arithmetic against Eigen's and oneDNN's, inside whole training steps on one thread.
//
//     maths_bench mlp|ocr|ctr|gnr [STEPS]
//
// Each contestant trains its own copy of the network, and they take turns step by step. A figure is the
// median over the steps of the time in one kind of work.

#include <cxxabi.h>
#include <fmt/format.h>
#include <pmmintrin.h>

#include <iostream>
#include <map>
#include <typeinfo>

#include "contestant.hpp"
#include "millstream/model/gnr_network.hpp"
#include "timing.hpp"
#include "training/workloads.hpp"

namespace {

/// Paragraphs of 5 sentences of 30 words, and questions of 12, which is about SQuAD's mean.
Workload gnr() {
  constexpr Count vocabulary = 1000;
  return {32, 1, ms::Adam(),
          [](ms::Network& network) { ms::build_gnr_network(network, Draws().uniform({vocabulary, 300})); },
          [](Draws& draws, Count rows) {
            const auto of_words = [rows](ms::Tensor values, const char* name) {
              return ms::Column{std::move(values), name, ms::Layout::nested, even_offsets(rows, 150),
                                even_offsets(5 * rows, 30)};
            };
            std::vector<ms::Column> columns{{list(draws.below(rows * 12, vocabulary)), "question",
                                             ms::Layout::ragged, even_offsets(rows, 12)},
                                            of_words(list(draws.below(rows * 150, vocabulary)), "documents")};
            for (const char* name : {"same_as_question", "repeated_words", "repeated_intensity"})
              columns.push_back(of_words(draws.uniform({rows * 150}), name));
            for (const char* name : {"sen_idx", "start_idx", "end_idx"})
              columns.push_back({list(draws.below(rows, 5)), name});
            return columns;
          }};
}

template <class Kernel>
const std::string& name_of() {
  static const std::string name = [] {
    const std::unique_ptr<char, decltype(&std::free)> full(
        abi::__cxa_demangle(typeid(Kernel).name(), nullptr, nullptr, nullptr), std::free);
    std::string text = full.get();
    const std::string_view space = "millstream::kernels::";
    while (text.find(space) != std::string::npos) text.erase(text.find(space), space.size());
    return text;
  }();
  return name;
}

using Seconds = std::map<std::string, double>;  // By the kind of work.

/// Times the work that a contestant does with its own library.
class Stopwatch final : public Relay {
 public:
  explicit Stopwatch(const std::shared_ptr<Relay>& rival) : Relay(rival), rival_(rival.get()) {}
  Stopwatch() = default;

  void launch(const kernels::Kernel& kernel, Index rows, Index width) override {
    time(*std::visit([]<class K>(const K&) { return &name_of<K>(); }, kernel),
         [&] { Relay::launch(kernel, rows, width); });
  }
  void multiply(const Matrix& a, const Matrix& b, const Product& out) override {
    time("products", [&] { Relay::multiply(a, b, out); });
  }
  void convolve(const Convolution& shape, const float* x, const float* filter, const float* bias,
                float* y) override {
    time("convolutions", [&] { Relay::convolve(shape, x, filter, bias, y); });
  }
  void convolve_input_gradient(const Convolution& shape, const float* dy, const float* filter,
                               float* dx) override {
    time("convolutions", [&] { Relay::convolve_input_gradient(shape, dy, filter, dx); });
  }
  void convolve_filter_gradient(const Convolution& shape, const float* x, const float* dy,
                                float* dfilter) override {
    time("convolutions", [&] { Relay::convolve_filter_gradient(shape, x, dy, dfilter); });
  }

  Seconds seconds;

 private:
  template <class Action>
  void time(const std::string& work, const Action& action) {
    const Index before = rival_ != nullptr ? rival_->relayed : 0;
    const double taken = seconds_for(action);
    if (rival_ == nullptr || rival_->relayed == before) seconds[work] += taken;
  }

  const Relay* rival_ = nullptr;
};

struct Learner {
  Learner(std::shared_ptr<Stopwatch> backend, const Workload& workload)
      : stopwatch(std::move(backend)), network(ms::Scope(stopwatch), 0) {
    workload.build(network);
    update = ms::optimizer_net(network, workload.optimizer);
  }

  /// Returns the batch's loss.
  double learn(const ms::Batch& batch, Count number) {
    stopwatch->seconds.clear();
    const ms::Step step{.training = true, .number = number};
    history["whole step"].push_back(seconds_for([&] {
      network.forward(batch, step);
      network.backward();
      update.run(network.scope(), step);
    }));
    for (const auto& [work, seconds] : stopwatch->seconds) history[work].push_back(seconds);
    const ms::Tensor losses = network.scope()[network.loss().values].read();
    return std::accumulate(losses.values<float>().begin(), losses.values<float>().end(), 0.0);
  }

  std::shared_ptr<Stopwatch> stopwatch;
  ms::Network network;
  ms::Net update;
  std::map<std::string, std::vector<double>> history;
};

/// A rival's time over ours, in all the kernels that it has.
std::string ratio_in_kernels(const Learner& rival, const Learner& ours) {
  double theirs = 0;
  double own = 0;
  for (const auto& [work, seconds] : rival.history) {
    if (work == "whole step" || work == "products" || work == "convolutions") continue;
    theirs += median(seconds);
    own += median(ours.history.at(work));
  }
  return own > 0 ? fmt::format("{:.2f}", theirs / own) : "";
}

void report(const Learner& ours, std::span<const Learner> rivals) {
  std::multimap<double, std::string, std::greater<>> by_time;
  for (const auto& [work, seconds] : ours.history) by_time.emplace(median(seconds), work);
  const double step = by_time.begin()->first;
  fmt::print("{:32}{:>10}{:>8}{:>8}{:>8}   (their time over ours)\n", "", "our ms", "share", "Eigen",
             "oneDNN");
  for (const auto& [seconds, work] : by_time) {
    if (seconds < step / 1000) break;
    fmt::print("{:32}{:10.3f}{:7.1f}%", work, 1000 * seconds, 100 * seconds / step);
    for (const Learner& rival : rivals) {
      const auto theirs = rival.history.find(work);
      fmt::print("{:>8}", theirs == rival.history.end()
                              ? ""
                              : fmt::format("{:.2f}", median(theirs->second) / seconds));
    }
    fmt::print("\n");
  }
  fmt::print("{:50}", "all the kernels that it has");
  for (const Learner& rival : rivals) fmt::print("{:>8}", ratio_in_kernels(rival, ours));
  fmt::print("\n");
}

void compare(const Workload& workload, Count steps) {
  Learner ours(std::make_shared<Stopwatch>(), workload);
  std::array rivals{Learner(std::make_shared<Stopwatch>(with_eigen()), workload),
                    Learner(std::make_shared<Stopwatch>(with_onednn()), workload)};
  Draws draws;
  for (Count number = 1; number <= steps; ++number) {
    const ms::Batch batch(workload.columns(draws, workload.batch_size),
                          std::vector<ms::Origin>(workload.batch_size));
    const double loss = ours.learn(batch, number);
    for (Learner& rival : rivals) {
      const double theirs = rival.learn(batch, number);
      // The second loss depends on every gradient and on the optimizer. Later, roundings drive the copies
      // apart.
      const bool agrees = std::abs(theirs - loss) < 1e-3 * loss;
      if (number <= 2 && !agrees)
        throw std::runtime_error(fmt::format("the losses {} and {} differ", loss, theirs));
    }
  }
  report(ours, rivals);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const std::map<std::string, std::pair<Workload, Count>> models{
      {"mlp", {mlp(), 1001}}, {"ocr", {ocr(), 21}}, {"ctr", {ctr(), 61}}, {"gnr", {gnr(), 5}}};
  if (arguments.empty() || !models.contains(arguments[0]))
    throw std::invalid_argument("give mlp, ocr, ctr or gnr");
  const auto& [workload, usual_steps] = models.at(arguments[0]);
  const Count steps = arguments.size() > 1 ? std::stoll(arguments[1]) : usual_steps;
  if (steps < 2) throw std::invalid_argument("give at least 2 steps");
  // The CPU backend does so too.
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
  compare(workload, steps);
} catch (const std::exception& error) {
  std::cerr << "maths_bench: " << error.what() << '\n';
  return 1;
}
