#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "millstream/pipeline/detail/row_blocks.hpp"

namespace millstream::detail {

/// The rows of one batch.
struct RowGroup {
  std::size_t bytes() const { return row_bytes * rows.size(); }

  std::vector<Row> rows;
  std::vector<std::shared_ptr<const void>> blocks;  ///< Keeps the rows' contents.
  std::size_t row_bytes = 0;
  Share share;
  std::stop_token stop;
};

/// Does to row numbers what `shuffle` and the gathering half of `batch` do to slots, with the same draws.
class RowGrouper {
 public:
  /// It starts at the context's window.
  RowGrouper(const RowOffer& offer, std::size_t batch_size, const Context& context);

  /// Takes the next block, once `fill` has used up the last.
  void add(RowBlock block);
  /// No block will follow.
  void end() { ended_ = true; }

  /// Moves rows to the group until it is full, and tells whether it is.
  bool fill();
  const RowGroup& group() const { return group_; }
  RowGroup take_group();

 private:
  /// A row of one of `blocks_`.
  struct Place {
    std::uint32_t block;
    std::uint32_t row;
  };

  std::span<const std::size_t> draw_ahead(std::size_t most, std::size_t candidates, std::size_t step);
  inline Row row_at(Place place) const;
  inline void gather(Place place);
  void compact();
  void cover();

  const RowSource* source_;
  std::size_t capacity_;  // Of the shuffle, which holds one row fewer than it draws from.
  std::size_t batch_size_;
  Random random_;
  std::uint64_t to_skip_;
  Reservation for_shuffle_;
  Reservation for_group_;

  // Groups share this list to keep its blocks, but never look into it, so it may grow meanwhile.
  std::shared_ptr<std::vector<RowBlock>> blocks_ = std::make_shared<std::vector<RowBlock>>();
  std::uint64_t rows_in_blocks_ = 0;
  std::uint32_t next_ = 0;  // In the last block.
  bool ended_ = false;
  std::vector<Place> held_;
  std::array<std::size_t, 64> draws_{};
  RowGroup group_;

  std::uint64_t rows_seen_ = 0;
  std::uint64_t bytes_seen_ = 0;
};

}  // namespace millstream::detail
