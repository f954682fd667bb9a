// A new user's likely mistakes each get a message with the cause and the way out.

#include "tools/training.hpp"

namespace {

struct LikelyMistake {
  std::string arguments;
  const char* cause;
  const char* way_out;
};

class FirstContact : public Training {
 public:
  void expect_each_explained(int status, const std::vector<LikelyMistake>& mistakes) const {
    for (const auto& [arguments, cause, way_out] : mistakes) {
      const Outcome outcome = run(arguments);
      EXPECT_EQ(outcome.status, status) << arguments;
      EXPECT_THAT(outcome.log, testing::AllOf(HasSubstr(cause), HasSubstr(way_out))) << arguments;
      EXPECT_FALSE(exists("new")) << arguments;
    }
  }
};

TEST_F(FirstContact, EachMistakeNamesItsCauseAndTheWayOut) {
  synth("words", 4);
  write_clicks(6);
  write_avazu("raw.csv", 20);
  write_squad("squad.json", 1, 1);
  result(std::string("train ocr --train words/labels.txt --passes 1 --out run") + tiny_model);
  result("train ctr --train clicks.txt --passes 1 --out ctr");
  const std::string train = "train ocr --train words/labels.txt --out new ";

  const std::vector<LikelyMistake> wrong_usage{
      {"", "must be followed by one of: demo, dict", "--help"},
      {"train", "'train' must be followed by", "ocr, mlp"},
      {"trian ocr", "no command 'trian'", "'millstream train'?"},
      {"predict run/best.tar.gz words", "no command 'predict'", "'millstream infer'?"},
      {"train orc --out new", "no command 'orc'", "'millstream train ocr'?"},
      {"train resnet", "no command 'resnet'", "one of: ocr, mlp"},
      {"ocr train --out new", "no command 'ocr'", "'millstream train ocr'?"},
      {"train --train words/labels.txt", "--train comes before", "one of: ocr, mlp"},
      {"--json doctor", "--json comes before", "after 'millstream doctor'"},
      {"prepare raw.csv --out new", "no command 'raw.csv'", "one of: table"},

      {train + "--no_antialias", "no flag --no_antialias", "--no-antialias?"},
      {train + "--epochs 3", "no flag --epochs", "--passes?"},
      {train + "--lr=0.1", "no flag --lr", "--learning-rate?"},
      {train + "--learning_rate 0.1", "no flag --learning_rate", "--learning-rate?"},
      {train + "--batchsize 4", "no flag --batchsize", "--batch-size?"},
      {train + "--batch_size 4 --num-workers 2", "no flag --num-workers", "--threads?"},
      {"train ocr --train words/labels.txt --output new", "no flag --output", "--out?"},
      {"synth -o new", "no flag -o", "--out?"},
      {"prepare table raw.csv --target click --out new", "no flag --target", "--label?"},
      {"infer --model run/best.tar.gz words", "no flag --model", "infer CHECKPOINT INPUT"},

      {"train ocr --out new", "--train is required", "with --train"},
      {"train ocr --train words/labels.txt", "--out is required", "--out run"},
      {"train ocr words/labels.txt --out new", "'words/labels.txt' is one too many", "--train PATH"},
      {"train ocr --out new --resume", "new holds no run to resume", "add --train"},
      {"export run/best.tar.gz new", "'new' is one too many", "--out ONNX"},
      {"eval run/best.tar.gz", "INPUT is required", "labelled data"},
      {"prepare table raw.csv --out new", "--label is required", "the column to predict"},

      {train + "--shuffle", "--shuffle needs a value", "N|all"},
      {train + "--shuffle true", "'true' is neither", "a whole number nor 'all'"},
      {train + "--passes 1 --passes 2", "--passes is given more than once", "one value"},
      {train + "--resume run/latest.tar.gz", "--resume takes no value", "the folder that --out names"},
      {train + "--batch-size -1", "'-1' is not a whole number", "from 1 to"},
      {train + "--image-shape 224", "'224' is not WIDTHxHEIGHT", "224x224"},
      {train + "--memory 4", "'4' is not a size", "4G"},
      {train + "--memory lots", "'lots' is not a size", "4G"},
      {train + "--device gpu", "'gpu' is not one of", "cuda"},
      {train + "--max-skipped 10", "'10' is not a number", "from 0 to 1"},
      {train + "--image-shape 48x16 --learning-rate 0", "rate", "must be positive"},
      {train + "--image-shape 48x16 --momentum 0.5", "--momentum needs", "--optimizer momentum"},
      {train + "--image-shape 48x16 --pooling 2x2", "pooling", "one pooling window for each group"},
  };
  expect_each_explained(2, wrong_usage);

  const std::vector<LikelyMistake> wrong_files{
      {"train ctr --train clicks.txt --out ctr", "ctr/latest.tar.gz already exists", "add --resume"},
      {"eval run words/labels.txt", "a run's folder", "run/best.tar.gz"},
      {train + "--init run", "a run's folder", "run/best.tar.gz"},
      {train + "--init ctr/best.tar.gz" + tiny_model, "model is ctr, and not ocr", "'train ocr'"},
      {"eval words/labels.txt run/best.tar.gz", "not a tar file", "comes before the data"},
      {"infer words/images run/best.tar.gz", "Is a directory", "comes before the data"},

      {"train ocr --train words/images --out new", "a folder, and not a label list", "a line for each image"},
      {"check words", "a folder, and not a label list", "words/labels.txt?"},
      {"eval run/best.tar.gz words/images/word_000001.png", "an image, and not", "a line for each image"},
      {"read images words/labels.txt", "is not a JPEG", "use 'ocr'"},
      {"train mlp --train words/images --out new", "no folder in it", "a folder of pictures for each class"},
      {"train ctr --train raw.csv --out new", "this is a table", "'prepare table'"},
      {"train ctr --train words --out new", "Is a directory", "`train.txt`"},
      {"train gnr --train squad.json --out new", "not a folder of samples", "'prepare squad'"},
      {"prepare table raw.csv --label clicked --out new", "no column 'clicked'", "'click'"},
      {"index words/images", "no file has that name", "tar or TFRecord files"},
      {"synth --font Arial --out new", "Arial: No such file", "font files"},
  };
  expect_each_explained(1, wrong_files);
}

}  // namespace
