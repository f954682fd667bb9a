#include "graph/sparse_input.hpp"

#include <map>

#include "model/fixture.hpp"

namespace {

using SparseInput = ScopeTest;

TEST_F(SparseInput, TransposingKeepsTheOrderOfRowsAtAnyWidth) {
  constexpr std::int32_t rows = 100;
  for (const std::int32_t width : {1, 70, 5000, INT32_MAX}) {
    const auto values = randomize("x", {std::int64_t{3} * rows});
    std::vector<std::int32_t> indices;
    std::vector<std::int32_t> offsets(rows + 1);
    std::map<std::int32_t, std::vector<std::int32_t>> entries_of;
    for (std::int32_t entry = 0; entry < 3 * rows; ++entry) {
      const auto index = static_cast<std::int32_t>(entry % 3 == 0 ? width - 1 : random.below(width));
      entries_of[indices.emplace_back(index)].push_back(entry);
      offsets[entry / 3 + 1] = entry + 1;
    }
    const ms::Column column{scope["x"].read(),
                            "x",
                            ms::Layout::sparse,
                            ms::Tensor::from(offsets, {rows + 1}),
                            {},
                            ms::Tensor::from(indices, {std::ssize(indices)}),
                            width};
    const auto turned = ms::as_variables("x", ms::transpose_sparse(column));

    const ms::SparseNames names = ms::transposed_names("x");
    const auto touched = turned.at(ms::touched_name("x")).values<std::int32_t>();
    const auto starts = turned.at(names.offsets).values<std::int32_t>();
    ASSERT_EQ(touched.size(), entries_of.size());
    ASSERT_EQ(starts.size(), touched.size() + 1);
    std::size_t row = 0;
    std::int32_t at = 0;
    for (const auto& [index, entries] : entries_of) {
      EXPECT_EQ(touched[row], index);
      EXPECT_EQ(starts[row++], at);
      for (const std::int32_t entry : entries) {
        EXPECT_EQ(turned.at(names.indices).values<std::int32_t>()[at], entry / 3);
        EXPECT_EQ(turned.at(names.values).values<float>()[at++], values[entry]);
      }
    }
    EXPECT_EQ(starts.back(), at);

    ms::Column cut_short = column;
    ++offsets.back();
    cut_short.offsets = ms::Tensor::from(offsets, {rows + 1});
    EXPECT_THROW(ms::transpose_sparse(cut_short), std::invalid_argument);
  }
}

}  // namespace
