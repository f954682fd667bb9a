#include "tools/command.hpp"

namespace {

using testing::Not;

class ProfileAdvice : public Command {
 public:
  void SetUp() override { synth("words", 600); }

  std::vector<std::string> advice_for(const std::string& arguments) const {
    std::vector<std::string> flags;
    const json report = result("profile " + arguments + " --passes 1 --batch-size 4");
    for (const json& piece : report["advice"]) flags.push_back(piece["flags"]);
    return flags;
  }

  json hits_with(const std::string& arguments) const {
    const json report = result("profile " + arguments + " --passes 1 --batch-size 4");
    for (const json& stage : report["stages"]) {
      if (stage.contains("hits")) return stage["hits"];
    }
    return {};
  }
};

TEST_F(ProfileAdvice, NamesTheFlagsThatPutEverySampleInACache) {
  const std::string words = "ocr words/labels.txt ";
  EXPECT_THAT(advice_for(words), testing::ElementsAre("--cache memory"));
  EXPECT_EQ(hits_with(words + "--cache memory"), 600);

  const std::vector<std::string> advice = advice_for(words + "--memory 2M");
  ASSERT_THAT(advice, Not(testing::IsEmpty()));
  EXPECT_THAT(advice[0], testing::MatchesRegex("--cache memory --memory [0-9]+M"));
  EXPECT_EQ(hits_with(words + advice[0]), 600);
}

TEST_F(ProfileAdvice, NamesNoFlagThatTheVerbWouldRefuse) {
  const std::string crops = "images words/images --image-shape 8x8 --augment";
  EXPECT_THAT(advice_for(crops), testing::Each(Not(HasSubstr("--cache"))));
  EXPECT_THAT(advice_for(crops + " --exact"), testing::Contains("--cache memory"));
  EXPECT_EQ(hits_with(crops + " --exact --cache memory"), 600);
  EXPECT_THAT(run("read ocr words/labels.txt --batch-size 4", "MILLSTREAM_PROFILE=1").log,
              Not(HasSubstr("ms::")));
}

TEST_F(ProfileAdvice, ShowsOnAPageWithTheFlagsHitsSkipsAndSlowestFiles) {
  folder.write("words/images/<u>.png", "x");
  folder.write("words/images/<b>.pgm", "P5 3000 3000 255\n" + std::string(std::size_t{3000} * 3000, 'a'));
  const std::string images =
      "profile images words/images --image-shape 32x32 --no-antialias --on-error skip --html page.html ";
  result(images + "--passes 1 --shuffle all");
  const std::string page = folder.read("page.html");
  for (const char* part :
       {"<code>millstream profile images</code><code>words/images</code>", "<code>--shuffle all</code>",
        "<code>--antialias=false</code>", "<code>--batch-size 64</code>", "cores busy", "Samples a second",
        "Memory of the process", "<td>words/images/&#60;b&#62;.pgm<td>",
        "<li>words/images/&#60;u&#62;.png: decode_image"})
    EXPECT_THAT(page, HasSubstr(part));
  EXPECT_THAT(page, Not(testing::ContainsRegex("<[bu]>\\.p|[ ,>-]nan")));

  result("profile ocr words/labels.txt --passes 2 --cache memory --html page.html");
  EXPECT_THAT(folder.read("page.html"), HasSubstr("<b>100%</b><span class=\"note\">cache hits: 1,200"));
}

}  // namespace
