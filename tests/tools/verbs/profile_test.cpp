#include "tools/command.hpp"

namespace {

using testing::Contains;
using testing::Not;

std::vector<std::string> stage_names(const json& report) {
  std::vector<std::string> names;
  for (const json& stage : report["stages"]) names.push_back(stage["name"]);
  return names;
}

TEST_F(Command, ProfilesEachStageOfAReader) {
  synth("words", 100);
  const json report = result("profile ocr words/labels.txt --passes 2 --batch-size 10");
  EXPECT_EQ(report["samples"], 200);
  EXPECT_EQ(report["batches"], 20);
  EXPECT_THAT(stage_names(report),
              testing::IsSupersetOf({"label_list", "decode_image", "encode_label", "batch", "consumer"}));
  EXPECT_EQ(report["stages"][0]["items"], 200);
  EXPECT_GT(report["stages"][0]["cpu_seconds_per_item"], 0);

  EXPECT_EQ(result("profile images words/images --image-shape 32x32 --max-batches 5")["batches"], 5);
  EXPECT_THAT(run("profile ocr words/labels.txt --seconds 0.05").out, HasSubstr("limits the rate"));
  expect_failure(2, "profile ocr words/labels.txt --step-ms -1", "--step-ms");
  expect_failure(2, "profile ocr words/labels.txt --npy arrays", "--npy");
  std::filesystem::create_directory(folder / "empty");
  expect_failure(1, "profile images empty", "the input holds no sample");
  expect_failure(1, "profile ocr words/labels.txt --seconds 1000 --html empty", "empty: not a regular file");
  shell("mkfifo lines");
  expect_failure(1, "profile ctr lines", "pipe");
}

TEST_F(Command, BlamesAStepThatIsSlowerThanTheReader) {
  synth("words", 40);
  const json report = result("profile ocr words/labels.txt --passes 1 --batch-size 4 --step-ms 100");
  EXPECT_EQ(report["bottleneck"], "consumer");
  EXPECT_GE(report["seconds"], 1);
}

TEST_F(Command, ProfilesACacheOnceItIsFull) {
  synth("words", 40);
  const json report = result("profile ocr words/labels.txt --passes 1 --cache memory");
  for (const json& stage : report["stages"]) {
    EXPECT_EQ(stage["bytes"] == 0, stage["name"] == "read_file" || stage["name"] == "decode_image" ||
                                       stage["name"] == "resize" || stage["name"] == "consumer")
        << stage;
  }
}

TEST_F(Command, SweepsThreads) {
  synth("words", 40);
  const json sweep = result("profile ocr --threads 1,2,4 words/labels.txt --passes 1")["sweep"];
  ASSERT_EQ(sweep.size(), 3);
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(sweep[i]["threads"], 1 << i);
    EXPECT_GT(sweep[i]["expected_samples_per_second"], 0);
  }
}

TEST_F(Command, KeepsLabelsAndPathsAsTextOnAProfilesPage) {
  synth("'<i>'", 1);
  folder.write("<i>/list.txt", "images/word_000001.png\t<script>alert(\"&\")</script>\n");
  result("profile ocr '<i>/list.txt' --passes 1 --html page.html --trace trace.json");
  const std::string page = folder.read("page.html");
  EXPECT_THAT(page, HasSubstr("&#60;script&#62;alert(&#34;&#38;&#34;)&#60;/script&#62;"));
  EXPECT_THAT(page, HasSubstr("&#60;i&#62;/list.txt"));
  EXPECT_THAT(page, Not(testing::ContainsRegex("<script|<i>/|http")));
  EXPECT_GT(json::parse(folder.read("trace.json"))["traceEvents"].size(), 5);

  // The picture on the page is the one in the batch.
  const std::size_t start = page.find("base64,") + 7;
  folder.write("picture.txt", page.substr(start, page.find('"', start) - start));
  folder.write("picture.png", shell("base64 -d picture.txt").out);
  result("read images picture.png --npy shown");
  result("read ocr '<i>/list.txt' --npy read");
  const std::string shown = folder.read("shown/00000.image.npy");
  const std::string read = folder.read("read/00000.image.npy");
  for (std::size_t i = 1; i <= std::size_t{173} * 46; ++i)
    ASSERT_EQ(shown[shown.size() - 3 * i], read[read.size() - i]);
}

TEST_F(Command, EndsTrainingWithAProfileAndItsCurves) {
  synth("words", 64);
  const std::string train =
      std::string("train ocr --train words/labels.txt --test words/labels.txt --passes 2 --out run") +
      tiny_model;
  const Outcome outcome = run(train + " --html page.html --json");
  EXPECT_THAT(outcome.log, HasSubstr("limits the rate"));
  EXPECT_THAT(stage_names(json::parse(outcome.out)), Contains("decode_image"));
  for (const char* part : {"<b>cost</b>", "<b>accuracy</b>", R"(<g class="test">)", "<img"})
    EXPECT_THAT(folder.read("page.html"), HasSubstr(part));

  // The page is no setting of the run, and a run that has ended can still give one.
  result(train + " --resume --html again.html");
  EXPECT_THAT(folder.read("again.html"), HasSubstr("<b>cost</b>"));
}

TEST_F(Command, ProfilesAnyRunIfTheEnvironmentAsks) {
  synth("words", 10);
  EXPECT_THAT(run("read images words/images --batch-size 1", "MILLSTREAM_PROFILE=1").log,
              HasSubstr("10 samples in"));
  EXPECT_EQ(run("read images words/images --batch-size 1").log, "");
}

}  // namespace
