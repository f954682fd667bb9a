// A stage as a user would add it: in one file, against public headers alone.
#include <gmock/gmock.h>

#include "millstream/pipeline.hpp"

namespace {

/// Gives the numbers of each run of `size` in falling order, each with a little noise.
auto noisy_descents(std::size_t size) {
  return [size](const millstream::Reader<double>& numbers) {
    const auto descend = [size](millstream::Input<double> input) -> millstream::Sequence<double> {
      millstream::Buffer<double> held(input, size);
      for (bool more = true; more;) {
        auto slot = co_await input;
        more = slot.has_value();
        if (slot) held.push(std::move(*slot));
        if (more && held.size() < size) continue;
        while (!held.empty()) co_yield held.take(held.size() - 1);
      }
    };
    return millstream::sequence({.name = "descents", .version = std::to_string(size)}, descend, numbers) |
           millstream::map({.name = "noise", .version = "1"}, [](double number, millstream::Random& random) {
             return number + random.uniform() / 4;
           });
  };
}

std::vector<double> all_of(millstream::Run<double> run) {
  std::vector<double> numbers;
  std::ranges::copy(run, std::back_inserter(numbers));
  return numbers;
}

TEST(OwnStage, KeepsTheEnginesPromises) {
  const auto rising = millstream::items<double>({0, 1, 2, 3, 4, 5, 6});
  const auto reader = rising | noisy_descents(3);
  const std::vector<double> numbers = all_of(reader.open({.seed = 1, .threads = 1}));
  EXPECT_THAT(numbers, testing::Pointwise(testing::DoubleNear(0.25), {2, 1, 0, 5, 4, 3, 6}));
  EXPECT_EQ(all_of(reader.open({.seed = 1, .threads = 2})), numbers);
  EXPECT_NE(all_of(reader.open({.seed = 2})), numbers);

  auto run = reader.open({.seed = 1});
  EXPECT_EQ(*run.begin(), numbers[0]);
  EXPECT_EQ(all_of(reader.open({.from = run.position()})), std::vector(numbers.begin() + 1, numbers.end()));
  EXPECT_THROW(all_of((rising | noisy_descents(4)).open({.from = run.position()})), millstream::Error);
  EXPECT_EQ(run.profile().stages.at(1).name, "descents");
  EXPECT_THROW(all_of(reader.open({.memory = 100})), millstream::Error);
}

}  // namespace
