#pragma once

#include <variant>

#include "gru.hpp"
#include "lstm.hpp"
#include "matrix.hpp"
#include "threads.hpp"

namespace millstream::kernels {

using Cell = std::variant<GruGates, GruState, GruStateGradient, GruResetGradient, LstmForward, LstmBackward>;

/// One link in the chain of work of a recurrent layer: a matrix product, and then a cell over `rows` rows of
/// `units` columns. The product has at most those rows, and 1, 2 or 4 gates of as many columns. Of its
/// results, a cell uses only those of its own row and unit, and a cell writes nothing that the product reads.
struct Link {
  Matrix a;
  Matrix b;
  Product out;
  Cell cell;
  Index rows;
  Index units;
};

/// A link on a GPU. A block takes a tile of rows and units through both the product and the cell, so the
/// blocks need to wait for one another only between links.
class LinkTiles {
 public:
  MILLSTREAM_SHARED explicit LinkTiles(const Link& link)
      : link_(&link),
        units_(static_cast<int>(link.units)),
        gates_(static_cast<int>(link.b.columns) / units_),
        across_((units_ + side - 1) / side) {}

  MILLSTREAM_SHARED Index count() const { return ceil_div(link_->rows, side) * across_; }

  MILLSTREAM_SHARED void operator()(Index tile) const {
    const int top = static_cast<int>(tile) / across_ * side;
    const int left = static_cast<int>(tile) % across_ * side;
    if (top < link_->a.rows) multiply(top, left);
    together([&](int thread) {
      const Index row = top + thread / side;
      const Index unit = left + thread % side;
      if (thread < side * side && row < link_->rows && unit < units_) run_cell(row, {unit, units_});
    });
  }

 private:
  static constexpr int side = 8;
  /// A column of the tile has a team of threads, each of which takes up to this many terms at a time.
  static constexpr int stint = 32;
  static constexpr int most_in_team = block_threads / side;

  struct alignas(16) TileColumn : std::array<float, side> {};

  /// A stretch of the tile's rows of `a`, by columns, with zeros past its edges.
  using Staged = std::array<TileColumn, std::size_t{stint} * most_in_team>;

  MILLSTREAM_SHARED int columns() const { return side * gates_; }
  MILLSTREAM_SHARED int team() const { return block_threads / columns(); }

  MILLSTREAM_SHARED void multiply(int top, int left) const {
    const Matrix a = link_->a;
    const Matrix b = link_->b;
    const auto column_of = [&](int thread) {
      return thread % columns() / side * units_ + left + thread % side;
    };
    const auto is_inside = [&](int thread) { return left + thread % side < units_; };
    MILLSTREAM_IN_BLOCK Staged staged;
    MILLSTREAM_IN_BLOCK std::array<PerThread<float>, side> partial;

    for (Index start = 0; start < a.columns; start += Index{stint} * team()) {
      const auto depth = static_cast<int>(least(a.columns - start, Index{stint} * team()));
      together([&](int thread) { stage(a, top, start, depth, thread, staged); });
      together([&](int thread) {
        if (!is_inside(thread)) return;
        const TileColumn sums = own_terms(staged, b, start, depth, thread / columns(), column_of(thread));
        for (int row = 0; row < side; ++row)
          partial[row][thread] = sums[row] + (start > 0 ? partial[row][thread] : 0);
      });
    }

    together([&](int thread) {
      const int row = thread / columns();
      if (row >= side || top + row >= a.rows || !is_inside(thread)) return;
      float& out = link_->out.data[(top + row) * link_->out.row_stride + column_of(thread)];
      const float before = link_->out.accumulate ? out : 0;
      out = before + sum_over_team(partial[row], thread % columns());
    });
  }

  MILLSTREAM_SHARED static void stage(const Matrix& a, int top, Index start, int depth, int thread,
                                      Staged& staged) {
    MILLSTREAM_UNROLL(4)
    for (int k = thread; k < stint * most_in_team; k += block_threads) {
      TileColumn values{};
      for (int row = 0; row < side; ++row) {
        if (k < depth && top + row < a.rows) values[row] = a.at(top + row, start + k);
      }
      staged[k] = values;
    }
  }

  /// The sums of the terms that fall to one member of a column's team.
  MILLSTREAM_SHARED TileColumn own_terms(const Staged& staged, const Matrix& b, Index start, int depth,
                                         int member, int column) const {
    // All are fetched before any is used, so that they wait for memory at once.
    std::array<float, stint> weights{};
    MILLSTREAM_UNROLL(stint)
    for (int i = 0; i < stint; ++i) {
      if (const int k = member + i * team(); k < depth) weights[i] = b.at(start + k, column);
    }
    TileColumn sums{};
    MILLSTREAM_UNROLL(stint)
    for (int i = 0; i < stint; ++i) {
      const TileColumn values = staged[member + i * team()];
      for (int row = 0; row < side; ++row) sums[row] += values[row] * weights[i];
    }
    return sums;
  }

  MILLSTREAM_SHARED float sum_over_team(const PerThread<float>& partial, int column) const {
    float sum = 0;
    MILLSTREAM_UNROLL(8)
    for (int i = column; i < block_threads; i += columns()) sum += partial[i];
    return sum;
  }

  struct Unit {
    Index index;
    Index of;
  };

  /// Device code cannot call std::visit.
  template <std::size_t Kind = 0>
  MILLSTREAM_SHARED void run_cell(Index row, Unit unit) const {
    if constexpr (Kind < std::variant_size_v<Cell>) {
      const auto* found = std::get_if<Kind>(&link_->cell);
      if (found == nullptr) return run_cell<Kind + 1>(row, unit);
      const auto cell = *found;  // No store can change a copy, so its fields stay in registers.
      cell(row, Lanes{unit.of, unit.index, unit.of});
    }
  }

  const Link* link_;
  int units_;
  int gates_;
  int across_;
};

}  // namespace millstream::kernels
