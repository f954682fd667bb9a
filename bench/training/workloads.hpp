#pragma once

// Networks at their default sizes, with made-up batches.

#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>
#include <vector>

#include "millstream/model/ctr_network.hpp"
#include "millstream/model/layers.hpp"
#include "millstream/model/mlp_network.hpp"
#include "millstream/model/ocr_network.hpp"
#include "millstream/trainer/optimizer.hpp"

namespace ms = millstream;
using Count = std::int64_t;

/// Numbers that follow from their place alone, so that Python can make them too.
class Draws {
 public:
  template <class E = std::int32_t>
  std::vector<E> below(Count count, std::uint32_t bound) {
    std::vector<E> values(count);
    for (E& value : values) {
      std::uint32_t bits = ++drawn_ * 0x9e3779b1U;
      bits = (bits ^ (bits >> 16U)) * 0x85ebca6bU;
      bits = (bits ^ (bits >> 13U)) * 0xc2b2ae35U;
      value = static_cast<E>((bits ^ (bits >> 16U)) % bound);
    }
    return values;
  }

  ms::Tensor uniform(const ms::Shape& shape, double mean = 0, double deviation = 1) {
    std::vector<float> values = below<float>(ms::size_of(shape), 1U << 16U);
    for (float& value : values)
      value = static_cast<float>(mean + deviation * std::numbers::sqrt3 * (value / 32768 - 1));
    return ms::Tensor::from(std::move(values), shape);
  }

 private:
  std::uint32_t drawn_ = 0;
};

template <class E>
ms::Tensor list(const std::vector<E>& values) {
  return ms::Tensor::from(values, {std::ssize(values)});
}

inline ms::Tensor even_offsets(Count rows, Count length) {
  std::vector<std::int32_t> offsets(rows + 1);
  for (Count row = 0; row <= rows; ++row) offsets[row] = static_cast<std::int32_t>(row * length);
  return list(offsets);
}

struct Workload {
  Count batch_size;
  int batches;  // Taken in turn.
  ms::Optimizer optimizer;
  void (*build)(ms::Network&);
  std::vector<ms::Column> (*columns)(Draws&, Count rows);
};

inline Workload mlp() {
  return {128, 64, ms::Adam(), [](ms::Network& network) { ms::build_mlp_network(network); },
          [](Draws& draws, Count rows) -> std::vector<ms::Column> {
            return {{draws.uniform({rows, 784}), "pixel"}, {list(draws.below(rows, 10)), "label"}};
          }};
}

inline Workload ocr() {
  constexpr int symbols = 78;
  constexpr Count length = 8;
  return {
      16, 16, ms::Adam(), [](ms::Network& network) { ms::build_ocr_network(network, {.symbols = symbols}); },
      [](Draws& draws, Count rows) -> std::vector<ms::Column> {
        return {
            {ms::Tensor::from(draws.below<std::uint8_t>(rows * 46 * 173, 256), {rows, 46, 173, 1}), "image"},
            {list(draws.below(rows * length, symbols)), "label", ms::Layout::ragged,
             even_offsets(rows, length)}};
      }};
}

/// The sizes of the fields, as in prepared Avazu data. A sample has one index in each.
constexpr std::array deep_fields{7, 5, 15, 15, 5, 5, 24};
constexpr std::array wide_fields{10'000, 10'000, 10'000, 10'000'000};

inline std::int32_t width_of(std::span<const int> fields) {
  return std::reduce(fields.begin(), fields.end());
}

inline ms::Column sparse(Draws& draws, Count rows, const char* name, std::span<const int> fields) {
  const Count length = std::ssize(fields);
  std::vector<std::int32_t> indices(rows * length);
  for (Count field = 0; field < length; ++field) {
    const std::vector<std::int32_t> drawn = draws.below(rows, fields[field]);
    for (Count row = 0; row < rows; ++row)
      indices[row * length + field] = width_of(fields.first(field)) + drawn[row];
  }
  return {list(std::vector(indices.size(), 1.0F)),
          name,
          ms::Layout::sparse,
          even_offsets(rows, length),
          {},
          list(indices),
          width_of(fields)};
}

inline Workload ctr() {
  return {10'000, 32, ms::AdaGrad{.rate = 0.05},
          [](ms::Network& network) {
            ms::build_ctr_network(network, width_of(deep_fields), width_of(wide_fields));
          },
          [](Draws& draws, Count rows) -> std::vector<ms::Column> {
            return {sparse(draws, rows, "dnn_input", deep_fields),
                    sparse(draws, rows, "lr_input", wide_fields),
                    {list(draws.below<float>(rows, 2)), "click"}};
          }};
}

/// The Globally Normalized Reader's three layers over a document, under a score for each word.
inline void build_lstm_stack(ms::Network& network) {
  constexpr Count units = 200;
  const auto matrix = [&](Count rows, Count columns) {
    return network.parameter(
        {.name = network.next_layer("w"), .shape = {rows, columns}, .deviation = 1 / std::sqrt(rows)});
  };
  std::string x = network.input({.name = "words", .layout = ms::Layout::ragged, .shape = {300}});
  for (int layer = 0; layer < 3; ++layer) {
    std::vector<std::string> ways;
    for (const bool reverse : {false, true}) {
      const std::string input = matrix(network.scope()[x].shape().back(), 4 * units);
      const std::string recurrent = matrix(units, 4 * units);
      const std::string bias = network.parameter({.name = network.next_layer("b"), .shape = {4 * units}});
      const std::string projected = network.add(ms::ops::mul(x, input, network.next_layer("mul")));
      ways.push_back(network.add(ms::ops::lstm(projected, ms::offsets_name("words"), recurrent, bias,
                                               network.next_layer("lstm"), reverse)));
    }
    x = ms::layers::concat(network, ways);
  }
  const std::string scores = ms::layers::dense(network, {x}, 1);
  const std::string targets = network.input({.name = "targets", .layout = ms::Layout::ragged, .shape = {1}});
  network.set_loss({network.add(ms::ops::squared_error(scores, targets, "cost"))});
}

/// Documents are of one length, which spares PyTorch both padding and packing.
inline Workload lstm() {
  constexpr Count words = 150;
  return {32, 4, ms::Adam(), build_lstm_stack, [](Draws& draws, Count rows) -> std::vector<ms::Column> {
            return {
                {draws.uniform({rows * words * 300}), "words", ms::Layout::ragged, even_offsets(rows, words)},
                {draws.uniform({rows * words}), "targets", ms::Layout::ragged, even_offsets(rows, words)}};
          }};
}
