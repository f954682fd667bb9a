#include <bit>
#include <cmath>

#include "millstream/pipeline.hpp"
#include "support/support.hpp"

namespace {

/// A floating-point format of 16 bits, by its definition.
struct HalfFormat {
  std::uint16_t infinity() const { return 0x7FFF >> fraction_bits << fraction_bits; }

  /// For bits without a sign. Infinity counts as the next power of two, as it does in rounding.
  double value_of(int bits) const {
    const int exponent = bits >> fraction_bits;
    const int fraction = bits % (1 << fraction_bits);
    const int bias = (1 << (14 - fraction_bits)) - 1;
    if (exponent == 0) return std::ldexp(fraction, 1 - bias - fraction_bits);
    return std::ldexp((1 << fraction_bits) + fraction, exponent - bias - fraction_bits);
  }

  int fraction_bits;
};

/// Checks the number with these bits, and the floats at which rounding to the next begins and ends.
template <class Half>
void expect_step(const HalfFormat& format, int bits, int sign_bit) {
  const double sign = sign_bit == 0 ? 1 : -1;
  const auto low = static_cast<float>(sign * format.value_of(bits));
  const auto high = static_cast<float>(sign * format.value_of(bits + 1));
  const auto tie = static_cast<float>(sign * (format.value_of(bits) + format.value_of(bits + 1)) / 2);
  Half half;
  half.bits = bits | sign_bit;
  ASSERT_EQ(std::bit_cast<std::uint32_t>(static_cast<float>(half)), std::bit_cast<std::uint32_t>(low));
  for (const auto& [value, expected] : {std::pair{low, bits},
                                        {std::nextafter(low, high), bits},
                                        {std::nextafter(tie, low), bits},
                                        {tie, bits + bits % 2},
                                        {std::nextafter(tie, high), bits + 1},
                                        {std::nextafter(high, low), bits + 1}})
    ASSERT_EQ(Half(value).bits, expected | sign_bit) << value;
}

template <class Half>
void expect_conversions(const HalfFormat& format) {
  for (int bits = 0; bits < format.infinity() && !testing::Test::HasFailure(); ++bits) {
    expect_step<Half>(format, bits, 0);
    expect_step<Half>(format, bits, 0x8000);
  }
  EXPECT_EQ(Half(std::numeric_limits<float>::max()).bits, format.infinity());
  EXPECT_EQ(Half(-INFINITY).bits, format.infinity() | 0x8000);
  EXPECT_EQ(static_cast<float>(Half(INFINITY)), INFINITY);
  for (const std::uint32_t nan : {0x7F800001U, 0x7FC00000U, 0x7FFFFFFFU, 0xFFFFFFFFU}) {
    const Half half(std::bit_cast<float>(nan));
    EXPECT_GT(half.bits & 0x7FFF, format.infinity());
    EXPECT_TRUE(std::isnan(static_cast<float>(half)));
  }
}

TEST(Halves, Float16RoundsToTheNearestEven) { expect_conversions<ms::Float16>({10}); }
TEST(Halves, BFloat16RoundsToTheNearestEven) { expect_conversions<ms::BFloat16>({7}); }

struct RaggedRow {
  ms::Tensor values;
};

void columns(const RaggedRow& row, ms::Columns& out) { out.ragged("all", row.values); }

template <class E>
void expect_batches_and_pads(int number, const char* name) {
  EXPECT_EQ(static_cast<int>(ms::dtype_of<E>()), number);
  EXPECT_EQ(to_string(ms::dtype_of<E>()), name);
  EXPECT_EQ(size_of(ms::dtype_of<E>()), sizeof(E));

  const auto zeros = [](std::int64_t n) {
    return RaggedRow{ms::Tensor::from(std::vector<E>(n + 1), {n + 1})};
  };
  const ms::Batch batch = collect(ms::indexed(2, zeros) | ms::batch(2) | ms::pad("all", {.value = 1})).at(0);
  std::vector<float> padded;
  for (const E value : batch["all"].values<E>()) padded.push_back(static_cast<float>(value));
  EXPECT_THAT(padded, testing::ElementsAre(0, 1, 0, 0)) << name;
}

TEST(DType, EveryTypeKeepsItsNumberAndBatchesAndPads) {
  expect_batches_and_pads<std::uint8_t>(0, "uint8");
  expect_batches_and_pads<std::int32_t>(1, "int32");
  expect_batches_and_pads<std::int64_t>(2, "int64");
  expect_batches_and_pads<float>(3, "float32");
  expect_batches_and_pads<double>(4, "float64");
  expect_batches_and_pads<bool>(5, "bool");
  expect_batches_and_pads<std::int8_t>(6, "int8");
  expect_batches_and_pads<std::int16_t>(7, "int16");
  expect_batches_and_pads<std::uint16_t>(8, "uint16");
  expect_batches_and_pads<std::uint32_t>(9, "uint32");
  expect_batches_and_pads<ms::Float16>(10, "float16");
  expect_batches_and_pads<ms::BFloat16>(11, "bfloat16");
}

TEST(DType, PadRefusesAValueThatTheTypeCannotHold) {
  const auto error = []<class E>(E, double value) {
    return error_of(ms::items(std::vector<std::vector<E>>(1)) | ms::batch(1) |
                    ms::pad("value", {.value = value}));
  };
  EXPECT_THAT(error(std::uint16_t{}, -1), testing::EndsWith("is uint16, which cannot hold -1"));
  EXPECT_THAT(error(ms::Float16(), 1e5), testing::EndsWith("is float16, which cannot hold 100000"));
  EXPECT_EQ(error(ms::Float16(), -INFINITY), "no error");
}

}  // namespace
