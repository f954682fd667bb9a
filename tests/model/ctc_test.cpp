#include <cmath>
#include <map>

#include "millstream/model/ctc_decode.hpp"
#include "model/fixture.hpp"

namespace {

using Label = std::vector<std::int32_t>;
using testing::ElementsAre;

class Ctc : public ScopeTest {
 public:
  void run(const Label& label, bool per_frame = false) {
    set("labels", {std::ssize(label)}, label);
    set<std::int32_t>("offsets", {2}, {0, static_cast<std::int32_t>(label.size())});
    set("dloss", {1}, {1});
    const ms::Operator op = ops::ctc("logits", "labels", "offsets", "loss", "counted", per_frame);
    op.run(scope);
    op.gradient({"dloss", "dloss"}, {"dlogits", ms::Operator::unwanted, ms::Operator::unwanted}).run(scope);
  }
};

/// The probability of every label, by walking every path.
std::map<Label, double> brute_force(const std::vector<float>& logits, int frames, int classes) {
  std::map<Label, double> totals;
  for (int path = 0; path < static_cast<int>(std::pow(classes, frames)); ++path) {
    Label label;
    double probability = 1;
    int previous = -1;
    for (int t = 0, rest = path; t < frames; ++t, rest /= classes) {
      const int k = rest % classes;
      double sum = 0;
      for (int other = 0; other < classes; ++other) sum += std::exp(logits[t * classes + other]);
      probability *= std::exp(logits[t * classes + k]) / sum;
      if (k != previous && k != classes - 1) label.push_back(k);
      previous = k;
    }
    totals[label] += probability;
  }
  return totals;
}

TEST_F(Ctc, EqualsTheSumOverAllPathsAndCountsJustTheLabelsThatHaveOne) {
  for (int frames = 1; frames <= 6; ++frames) {
    const auto totals = brute_force(randomize("logits", {1, frames, 3}), frames, 3);
    // After a leading 1, the bits of `code` spell every label of up to 7 symbols.
    for (unsigned code = 1; code < 256; ++code) {
      Label label;
      for (unsigned rest = code; rest > 1; rest /= 2) label.push_back(static_cast<int>(rest % 2));
      run(label);
      ASSERT_EQ(get("counted")[0], totals.contains(label) ? 1 : 0);
      if (totals.contains(label)) {
        ASSERT_NEAR(get("loss")[0], -std::log(totals.at(label)), 1e-5);
      } else {
        ASSERT_THAT(get("dlogits"), testing::Each(0));
      }
    }
  }
}

TEST_F(Ctc, GivesTheWorkedValueAndScalesOnlyTheGradient) {
  set("logits", {1, 2, 2}, {0, 0, 0, 0});
  run({0}, true);
  EXPECT_NEAR(get("loss")[0], 0.287682, 1e-6);
  // Two of the three paths have the letter in each frame: (1/2 - 2/3) / 2 frames.
  EXPECT_THAT(get("dlogits"), near({-1.0 / 12, 1.0 / 12, -1.0 / 12, 1.0 / 12}));
}

TEST_F(Ctc, StaysFiniteWhenTheNetworkIsSureAndWrong) {
  set("logits", {1, 2, 2}, {-500, 500, -500, 500});
  run({0});
  EXPECT_NEAR(get("loss")[0], 1000 - std::log(2), 1e-3);
  EXPECT_THAT(get("dlogits"), near({-0.5, 0.5, -0.5, 0.5}, 1e-3F));
}

TEST(CtcDecode, MergesNeighboursThenDropsBlanks) {
  std::vector<float> logits;
  for (const char frame : std::string("aa-ab-?")) {
    for (const char k : {'a', 'b', '-'}) logits.push_back(frame == k ? 1 : 0);
  }
  EXPECT_THAT(ms::ctc_decode(ms::Tensor::from(logits, {1, 7, 3})), ElementsAre(ElementsAre(0, 0, 1, 0)));
}

}  // namespace
