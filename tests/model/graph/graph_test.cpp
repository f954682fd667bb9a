#include "model/fixture.hpp"

namespace {

using Graph = ScopeTest;

TEST_F(Graph, AChildScopeReadsItsParentAndWritesToItself) {
  set<float>("x", {1}, {-2});
  ms::Scope child = scope.child();
  ops::relu("x", "y").run(child);
  EXPECT_EQ(&child["x"], &scope["x"]);
  EXPECT_TRUE(child.contains("x") && child.contains("y") && !scope.contains("y"));
  EXPECT_NE(&child.create("x"), &scope["x"]);
  EXPECT_THROW(child["z"], std::invalid_argument);
}

TEST_F(Graph, MisfitShapesAreNamed) {
  randomize("x", {2, 3});
  randomize("w", {4, 5});
  EXPECT_THAT([&] { ops::mul("x", "w", "y").run(scope); },
              testing::ThrowsMessage<std::invalid_argument>(
                  testing::HasSubstr("'x' is float32 [2, 3]; 'w' is float32 [4, 5]")));
  EXPECT_THROW(ops::relu("nothing", "y").run(scope), std::invalid_argument);
}

TEST_F(Graph, OperatorsAndTheirGradientsStateTheirSettings) {
  namespace stated = ms::attributes;
  const ms::Operator pool = ops::max_pool("x", "y", {.width = 1, .height = 3});
  EXPECT_EQ(std::get<stated::Pooling>(pool.attributes()).window.height, 3);
  EXPECT_EQ(std::get<stated::Pooling>(pool.gradient({"dy"}, {"dx"}).attributes()).window.width, 1);
  EXPECT_TRUE(std::get<stated::Recurrence>(ops::gru("x", "w", "b", "y", true).attributes()).reverse);
  EXPECT_EQ(std::get<stated::AddBias>(ops::rowwise_add_tanh("x", "b", "y").attributes()).then,
            ms::Activation::tanh);
  EXPECT_EQ(std::get<stated::Activate>(ops::softmax("x", "y").attributes()).function,
            ms::Activation::softmax);
  EXPECT_TRUE(std::holds_alternative<std::monostate>(ops::mul("x", "w", "y").attributes()));
}

}  // namespace
