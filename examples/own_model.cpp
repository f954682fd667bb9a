// The command with one more model, which sorts points of the plane into classes. Each line of its data is
// "x y class", and `infer` needs no class.
//
//     example_own_model train points --train points.txt --classes 3 --out run
//     example_own_model eval run/latest.tar.gz more.txt
//     example_own_model infer run/latest.tar.gz more.txt --first-class 1

#include <algorithm>
#include <array>
#include <millstream/command.hpp>
#include <millstream/model/layers.hpp>
#include <millstream/pipeline.hpp>
#include <millstream/readers/text_lines.hpp>
#include <millstream/tasks/task.hpp>
#include <sstream>

namespace {

namespace ms = millstream;
using namespace millstream::command;

struct Point {
  std::array<float, 2> place{};
  std::int32_t label = 0;
};

void columns(const Point& point, ms::Columns& out) {
  out.dense("place", point.place);
  out.dense("label", point.label);
}

/// Joins the reader, the network, the scores and the checkpoint.
class Points : public ms::Task<Points> {
 public:
  Points(int classes, const ms::NetworkOptions& options) : Task(options), classes_(classes) {
    const std::string place = network_.input({.name = "place", .shape = {2}});
    output_ = ms::layers::softmax(network_, ms::layers::dense(network_, {place}, classes));
    network_.set_loss(ms::layers::cross_entropy(network_, output_, "label"));
  }

  void describe(ms::Checkpoint& checkpoint) const {
    ms::store_settings(checkpoint, {{"model", "points"}, {"classes", classes_}});
  }

  static Points rebuild(const ms::Checkpoint& checkpoint, const ms::NetworkOptions& options) {
    return {ms::stored_settings(checkpoint, "points")["classes"].as<int>(), options};
  }

  ms::Reader<ms::Batch> batches(const std::string& file, bool labelled, std::size_t size,
                                std::size_t shuffle = 1) const {
    const auto parse = [labelled](const std::string& line) {
      Point point;
      std::istringstream numbers(line);
      if (!(numbers >> point.place[0] >> point.place[1]))
        throw ms::Error("the line does not start with x and y");
      if (labelled && !(numbers >> point.label)) throw ms::Error("the line has no class");
      return point;
    };
    return ms::text_lines(file) | ms::shuffle(shuffle) | ms::map("parse", parse) | ms::batch(size) |
           ms::prefetch(network_.scope().device());
  }

  std::vector<int> predict(const ms::Batch& batch) { return likeliest(network_.predict(batch, output_)); }

  ms::Evaluator evaluator() const {
    return [output = output_](const ms::Network& network, const ms::Batch& batch) {
      ms::Metrics metrics;
      auto label = batch["label"].values<std::int32_t>().begin();
      for (const int guess : likeliest(network.scope()[output].read()))
        metrics.add("accuracy", guess == *label++ ? 1 : 0);
      return metrics;
    };
  }

 private:
  static std::vector<int> likeliest(const ms::Tensor& probabilities) {
    const std::int64_t classes = probabilities.shape()[1];
    std::vector<int> guesses(probabilities.shape()[0]);
    auto row = probabilities.values<float>().begin();
    for (int& guess : guesses) {
      guess = static_cast<int>(std::max_element(row, row + classes) - row);
      row += classes;
    }
    return guesses;
  }

  int classes_;
};

Action declare_train(Flags& flags) {
  auto& training = flags.keep(Training{.learning_rate = 0.1});
  auto& classes = flags.keep(2);
  flags.path(train_flag, training.train, "FILE", "Names a file with lines of x, y and a class.");
  add_training(flags, training);
  flags.number("--classes", classes, "Sets the number of classes.", {2, 100});

  return [&training, &classes](const Common& common) {
    expect_data_and_folder(training);
    Points points(classes, common.network());
    Job job = job_for(points, points.batches(training.train, true, training.batch_size, training.shuffle));
    job.samples = survey(job.train, training.train, common);
    if (!training.test.empty()) job.test = points.batches(training.test, true, training.batch_size);
    job.score = "accuracy";
    return train(job, training, common);
  };
}

Report eval(Request& request, const Common& common) {
  auto points = request.load<Points>();
  const auto batches = points.batches(request.input, true, request.batch_size);
  return evaluate(points.network(), batches, points.evaluator(), common).report;
}

Use declare_infer(Flags& flags) {
  auto& first = flags.keep(0);
  flags.number("--first-class", first, "Sets the number to print for class 0.", {0, 1000});

  return [&first](Request& request, const Common& common) {
    auto points = request.load<Points>();
    Predictions output(request, common, {.description = "a file of points' classes", .start = "class "});
    std::vector<int> classes;
    for (const ms::Batch& batch :
         points.batches(request.input, false, request.batch_size).open(common.open())) {
      for (const int guess : points.predict(batch)) {
        output.add_line("class " + std::to_string(first + guess));
        if (output.in_report()) classes.push_back(first + guess);
      }
    }
    return output.finish(classes);
  };
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<Model> models = standard_models();
  models.push_back({.name = "points",
                    .summary = "Trains a classifier of points in the plane.",
                    .train = declare_train,
                    .eval = without_flags(eval),
                    .infer = declare_infer,
                    .predictor = predictor_of<Points>,
                    .batch_size = 500});
  return run_program(argc, argv, models);
}  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of functions in an aggregate.
