#include "millstream/tasks/ctr.hpp"
#include "millstream/tasks/mlp.hpp"
#include "millstream/tasks/model_kind.hpp"
#include "support/support.hpp"

namespace {

TEST(Task, LoadsWhatItSavedAndNoOtherModel) {
  const Folder folder;
  ms::Mlp saved({.graph = true, .hidden = {5, 3}}, {.seed = 4});
  saved.save(folder / "mlp.tar.gz");
  EXPECT_EQ(ms::weights_digest(ms::Mlp::load(folder / "mlp.tar.gz").network()),
            ms::weights_digest(saved.network()));
  EXPECT_THAT(error_of([&] { ms::Ctr::load(folder / "mlp.tar.gz"); }),
              testing::EndsWith("mlp.tar.gz: the checkpoint's model is mlp-graph, not ctr"));
}

TEST(Task, KnowsPaddlePaddlesFilesByTheirParameters) {
  EXPECT_EQ(ms::model_kind(ms::Checkpoint(ms::Mlp().network())), "mlp");
  EXPECT_EQ(ms::model_kind(ms::Checkpoint(ms::Mlp({.hidden = {7}}).network())), "");
  const ms::Ctr ctr = ms::Ctr::load(ms::Checkpoint(ms::Ctr({.dimensions = {6, 50}}).network()));
  EXPECT_EQ(ctr.settings().dimensions, (ms::CtrDimensions{6, 50}));
  EXPECT_TRUE(ctr.settings().architecture.as_published);
}

TEST(Task, BlamesTheFileForDamagedSettings) {
  ms::Checkpoint checkpoint(ms::Mlp().network());
  for (const char* settings :
       {"{", "[]", R"({"model": 1})", R"({"model": "mlp"})", R"({"model": "mlp", "network": {"hidden": 5}})",
        R"({"model": "mlp", "network": {"hidden": ["5"]}})"}) {
    checkpoint.set("millstream.model.json", settings);
    EXPECT_THAT(error_of([&] { ms::Mlp::load(checkpoint); }),
                testing::HasSubstr("the model's settings are damaged"))
        << settings;
  }
}

}  // namespace
