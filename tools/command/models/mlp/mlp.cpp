#include "mlp.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "millstream/command.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/readers/decode_image.hpp"
#include "millstream/tasks/mlp.hpp"
#include "millstream/trainer/diagnostics.hpp"
#include "verbs/pictures.hpp"

namespace millstream::command {
namespace {

constexpr const char* paddle_mlp = R"(
  out = "models"
  passes = 5
  shuffle = 8192
  optimizer = "momentum"
  learning-rate = 0.00078125
  l2 = 0.064
)";

constexpr const char* paddle_mlp_graph = R"(
  out = "models"
  passes = 1000
  shuffle = 8192
  test-period = 100
)";

constexpr const char* paddle_mlp_test =
    "Test {p}, Cost {cost:.6f}, {{'classification_error_evaluator': {error:.6f}}}";

constexpr Output file_of_classes{.description = "a file of a classifier's predictions",
                                 .start = ".+\n",
                                 .line = R"(.+\t\d+\t[01]\.\d{6}( [01]\.\d{6})+)"};

struct TrainMlp {
  Training training;
  MlpSettings model;
  std::string task = "train";
  std::string topology = "trainer_config.bin";
};

void print_nets(const Network& network, const Net& optimizer) {
  const auto nets = {&network.forward_net(), &network.backward_net(), &optimizer};
  for (const Net* net : nets) log_lines(to_string(*net) + '\n');
  for (const Net* net : nets) log_lines(describe_variables(*net, network.scope()) + '\n');
}

Report run(const TrainMlp& flags, const Common& common) {
  Mlp mlp(flags.model, common.network());
  if (flags.task == "dump_config") {
    write_output(flags.topology, outputs::topology, paddle_topology(mlp.network(), mlp.output()));
    return Report().add("topology", flags.topology);
  }

  const Training& training = flags.training;
  expect_data_and_folder(training);
  Job job = job_for(mlp, mlp.batches(mnist(training.train), training.batch_size, training.shuffle));
  if (!training.test.empty())
    survey(job.test.emplace(mlp.batches(mnist(training.test), training.batch_size)), training.test, common);
  job.samples = survey(job.train, training.train, common);
  job.score = "accuracy";
  if (flags.model.graph)
    job.announce = [&mlp](const Trainer& trainer) { print_nets(mlp.network(), trainer.optimizer_net()); };
  return train(job, training, common);
}

Action declare_train_mlp(Flags& flags, const TrainMlp& defaults) {
  auto& own = flags.keep(defaults);
  flags.once_parsed([&flags, &own] {
    detail::require(!flags["--dump-config"].given() || own.task == "dump_config",
                    "--dump-config needs --task dump_config");
  });
  flags.path(train_flag, own.training.train, "FILE", "An IDX file of images, with its labels beside it");
  add_training(flags, own.training);
  flags.numbers("--hidden", own.model.hidden, "Units of each hidden layer", {1, 16384});
  flags
      .choice("--task", own.task, "dump_config only writes the topology, for PaddlePaddle",
              {"train", "dump_config"})
      .unsaved();
  flags.output("--dump-config", own.topology, outputs::topology, "Where it writes that")
      .shown_default(own.topology)
      .unsaved();
  return [&own](const Common& common) { return run(own, common); };
}

Action declare_read_mnist(Flags& flags, Reading& reading) {
  auto& images = flags.keep<std::string>();
  flags.path("images", images, "FILE", "An IDX file of images, with its labels beside it").required();
  add_reading(flags, reading, true);
  return [&images, &reading](const Common& common) {
    return read_all(
        mnist(images) | shuffle(reading.shuffle) | batch(reading.batch_size) | prefetch(reading.target()),
        reading, common);
  };
}

Report eval_mlp(Request& request, const Common& common) {
  auto mlp = request.load<Mlp>();
  return evaluate(mlp.network(), mlp.batches(mnist(request.input), request.batch_size), mlp.evaluator(),
                  common)
      .report;
}

Example<Image, std::string> not_blank(Example<Image, std::string> picture) {
  const auto [darkest, lightest] = std::ranges::minmax(picture.input.pixels);
  if (darkest == lightest) throw Error("the picture is all one shade");
  return picture;
}

Report infer_mlp(Request& request, const Common& common) {
  auto mlp = request.load<Mlp>();
  Predictions output(request, common, file_of_classes);
  const OpenOptions open = common.open();
  std::vector<Json> guesses;
  const auto add = [&](const std::string& image, const Mlp::Prediction& prediction) {
    const auto& [label, probabilities] = prediction;
    output.add_line(
        fmt::format("{}\t{}\t{:.6f}", detail::one_line(image), label, fmt::join(probabilities, " ")));
    if (output.in_report())
      guesses.push_back({{"image", image},
                         {"label", label},
                         {"probabilities", std::vector<float>(probabilities.begin(), probabilities.end())}});
  };

  if (names_pictures(request.input)) {
    auto pictures = (pictures_in(request.input, common.list) | decode_image({.color = Color::gray}) |
                     map("infer", &not_blank))
                        .open(open);
    for (auto& picture : pictures) add(to_string(pictures.origin()), mlp.predict(std::move(picture.input)));
  } else {
    const auto digits =
        idx_images(request.input) | map("no_label", [](Image image) { return Digit{std::move(image), 0}; });
    for (const Batch& batch : mlp.batches(digits, request.batch_size).open(open)) {
      auto origin = batch.origins().begin();
      for (const Mlp::Prediction& prediction : mlp.predict(batch)) add(to_string(*origin++), prediction);
    }
  }
  return output.finish(guesses);
}

Model mlp_row(const char* name, const char* summary, const TrainMlp& defaults) {
  return {.name = name,
          .summary = summary,
          .train = [defaults](Flags& flags) { return declare_train_mlp(flags, defaults); },
          .eval = without_flags(eval_mlp),
          .infer = without_flags(infer_mlp),
          .predictor = predictor_of<Mlp>};
}  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of functions in an aggregate.

}  // namespace

Model mlp_model() {
  const PaddleWording wording{
      .batch = "Pass {p}, Batch {b}, Cost {cost:.6f}, {{'classification_error_evaluator': {error:.6f}}}",
      .test = paddle_mlp_test};
  Model model = mlp_row("mlp", "A classifier of MNIST's images",
                        {{.batch_size = 128, .learning_rate = 2e-3, .paddle = {paddle_mlp, wording}}});
  model.readers = {{"mnist", "Labelled images from IDX files", declare_read_mnist}};
  return model;
}

Model mlp_graph_model() {
  const PaddleWording wording{.batch = "pass[{p}] batch_id[{b}]",
                              .test = "cost={cost:.6f} error_rate={error:.6f}",
                              .end_test = paddle_mlp_test};
  return mlp_row(
      "mlp-graph", "The same from single operators, which it prints",
      {{.batch_size = 100, .optimizer = "sgd", .learning_rate = 0.01, .paddle = {paddle_mlp_graph, wording}},
       {.graph = true, .hidden = {100, 100}}});
}

}  // namespace millstream::command
