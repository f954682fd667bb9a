#include "mlp.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "millstream/command.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/readers/decode_image.hpp"
#include "millstream/tasks/mlp.hpp"
#include "millstream/trainer/diagnostics.hpp"
#include "mlp_data.hpp"
#include "onnx/translation.hpp"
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
                                 .start = R"(.+\t.+\t[01]\.\d{6} )",
                                 .line = R"(.+\t.+\t[01]\.\d{6}( [01]\.\d{6})+)"};

constexpr const char* help_on_small_images =
    "Names an IDX file of images with its labels beside it, a CSV file of pixels, or a folder that holds a "
    "folder of pictures for each class.";

struct TrainMlp {
  Training training;
  MlpSettings model;
  std::optional<ops::Window> image_shape;
  std::string task = "train";
  std::string topology = "trainer_config.bin";
};

void print_nets(const Network& network, const Net& optimizer) {
  const auto nets = {&network.forward_net(), &network.backward_net(), &optimizer};
  for (const Net* net : nets) log_lines(to_string(*net) + '\n');
  for (const Net* net : nets) log_lines(describe_variables(*net, network.scope()) + '\n');
}

MlpSettings with_shape(MlpSettings settings, const std::optional<ops::Window>& shape) {
  if (shape) {
    settings.form.width = shape->width;
    settings.form.height = shape->height;
  }
  return settings;
}

Report run(const TrainMlp& flags, const Common& common) {
  if (flags.task == "dump_config") {
    Mlp mlp(with_shape(flags.model, flags.image_shape), common.network());
    write_output(flags.topology, outputs::topology, paddle_topology(mlp.network(), mlp.output()));
    return Report().add("topology", flags.topology);
  }

  const Training& training = flags.training;
  expect_data_and_folder(training);
  const MlpData data(training);
  Mlp mlp(with_shape(data.settings(flags.model, training, common), flags.image_shape), common.network());
  Job job = job_for(mlp, mlp.batches(data.train, training.batch_size, training.shuffle));
  if (data.test)
    survey(job.test.emplace(mlp.batches(*data.test, training.batch_size)), training.test, common);
  job.samples = survey(job.train, training.train, common);
  job.score = "accuracy";
  job.announce = [&mlp](const Trainer& trainer) {
    if (mlp.settings().graph) print_nets(mlp.network(), trainer.optimizer_net());
    log(description_of(mlp.settings()));
  };
  return train(job, training, common);
}

Action declare_train_mlp(Flags& flags, const TrainMlp& defaults) {
  auto& own = flags.keep(defaults);
  flags.once_parsed([&flags, &own] {
    detail::require(!flags["--dump-config"].given() || own.task == "dump_config",
                    "--dump-config needs --task dump_config");
  });
  flags.describe(
      "The classes, the images' size and whether they have colour are taken from the data, and stored in the "
      "checkpoint. The best checkpoint is the one with the highest `accuracy`.");
  flags.add_example("--train train-images-idx3-ubyte.gz --out run");
  flags.path(train_flag, own.training.train, "FILE", help_on_small_images);
  add_training(flags, own.training);
  flags.list_under("The network");
  flags.numbers("--hidden", own.model.hidden, "Sets the number of units in each hidden layer.", {1, 16384});
  const auto set_shape = [&own](const std::string& text) {
    own.image_shape = parse_size("--image-shape", text);
  };
  flags.parsed("--image-shape", set_shape, "Stretches every image to this width and height, such as 28x28.")
      .default_help(
          "The default is the data's median size, scaled down until the longer side is at most 128.")
      .placeholder("WxH");
  flags
      .choice(
          "--task", own.task,
          "Chooses whether to train, or only to write the network's topology in PaddlePaddle's binary form.",
          {"train", "dump_config"})
      .under(headings::paddle)
      .unsaved();
  flags
      .output("--dump-config", own.topology, outputs::topology,
              "Names the file that --task dump_config writes.")
      .shown_default(own.topology)
      .unsaved();
  return [&own](const Common& common) { return run(own, common); };
}

Action declare_read_mnist(Flags& flags, Reading& reading) {
  auto& images = flags.keep<std::string>();
  flags.describe(
      "A batch has the columns `image` (uint8, [rows, height, width, channels]) and `label` (int32).");
  flags.add_example("train-images-idx3-ubyte.gz");
  flags.path("images", images, "FILE", help_on_small_images).required();
  add_reading(flags, reading, true);
  return [&images, &reading](const Common& common) {
    return read_all(SmallImages(images).shuffled(reading.shuffle) | batch(reading.batch_size) |
                        prefetch(reading.target()),
                    reading, common);
  };
}

Report eval_mlp(Request& request, const Common& common) {
  auto mlp = request.load<Mlp>();
  return evaluate(mlp.network(), mlp.batches(SmallImages(request.input), request.batch_size), mlp.evaluator(),
                  common)
      .report;
}

Reader<Batch> unlabelled_batches(const Mlp& mlp, const Request& request, const Common& common) {
  const ImageForm& form = mlp.settings().form;
  if (!names_pictures(request.input)) {
    // Every label is 0, whatever the model's classes are called.
    return SmallImages::without_labels(request.input)
        .batches({"0"}, {.batch_size = request.batch_size, .device = request.scope.device, .form = form});
  }
  const auto fit = [form](Example<Image, std::string> picture) {
    const auto [darkest, lightest] = std::ranges::minmax(picture.input.pixels);
    if (form.framing != Framing::none && darkest == lightest) throw Error("the picture is all one shade");
    return Digit{fitted(std::move(picture.input), form), 0};
  };
  return mlp.batches(
      pictures_in(request.input, common.list) | decode_image({.color = form.color}) | map("infer", fit),
      request.batch_size);
}

Report infer_mlp(Request& request, const Common& common) {
  auto mlp = request.load<Mlp>();
  const std::vector<std::string>& classes = mlp.settings().classes;
  Predictions output(request, common, file_of_classes);
  std::vector<Json> guesses;
  for (const Batch& batch : unlabelled_batches(mlp, request, common).open(common.open())) {
    auto origin = batch.origins().begin();
    for (const auto& [label, probabilities] : mlp.predict(batch)) {
      const std::string image = to_string(*origin++);
      output.add_line(fmt::format("{}\t{}\t{:.6f}", detail::one_line(image), detail::one_line(classes[label]),
                                  fmt::join(probabilities, " ")));
      if (output.in_report())
        guesses.push_back({{"image", image},
                           {"label", label},
                           {"class", classes[label]},
                           {"probabilities", probabilities}});
    }
  }
  Report report = output.finish(guesses);
  if (output.in_report()) report.add_json("classes", classes);
  return report;
}

std::string mlp_as_onnx(const Checkpoint& checkpoint) {
  Mlp mlp = Mlp::load(checkpoint);
  const MlpSettings& settings = mlp.settings();
  OnnxGraph graph("mlp");
  OnnxTranslation translation(mlp.network(), graph);
  translation.feed(graph.input("x", {"batch", settings.form.values()}));
  graph.output(translation.compute(mlp.output()), "probabilities", {"batch", std::ssize(settings.classes)});
  graph.add_metadata("classes", Json(settings.classes).text());
  graph.add_metadata("preprocessing", settings.json()["image"].text());
  return graph.bytes();
}

Model mlp_row(const char* name, const char* summary, const TrainMlp& defaults) {
  return {.name = name,
          .summary = summary,
          .train = [defaults](Flags& flags) { return declare_train_mlp(flags, defaults); },
          .eval = without_flags(eval_mlp),
          .infer = without_flags(infer_mlp),
          .predictor = predictor_of<Mlp>,
          .as_onnx = mlp_as_onnx};
}  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of functions in an aggregate.

}  // namespace

Model mlp_model() {
  const PaddleWording wording{
      .batch = "Pass {p}, Batch {b}, Cost {cost:.6f}, {{'classification_error_evaluator': {error:.6f}}}",
      .test = paddle_mlp_test};
  Model model =
      mlp_row("mlp", "Trains a multilayer perceptron that classifies small images, such as MNIST's.",
              {{.batch_size = 128, .learning_rate = 2e-3, .paddle = {paddle_mlp, wording}}});
  model.readers = {{"mnist", "Reads small labelled images from IDX files, CSV files or class folders.",
                    declare_read_mnist}};
  model.infer = [](Flags& flags) {
    flags.describe(
        "For `mlp` and `mlp-graph`, each line has the image, its class and every class's probability. With "
        "--json, `classes` gives the order of the probabilities.");
    return Use(infer_mlp);
  };
  return model;
}

Model mlp_graph_model() {
  const PaddleWording wording{.batch = "pass[{p}] batch_id[{b}]",
                              .test = "cost={cost:.6f} error_rate={error:.6f}",
                              .end_test = paddle_mlp_test};
  return mlp_row(
      "mlp-graph",
      "Trains a classifier of small images that is built from single operators, and prints those operators.",
      {{.batch_size = 100, .optimizer = "sgd", .learning_rate = 0.01, .paddle = {paddle_mlp_graph, wording}},
       {.graph = true, .hidden = {100, 100}}});
}

}  // namespace millstream::command
