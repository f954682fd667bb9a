#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "image/jpeg/lanes.hpp"
#include "image/jpeg/libjpeg.hpp"
#include "image/jpeg/scan_bits.hpp"

namespace millstream::detail::jpeg {

/// Reads the coefficients of a scan, in coded units: the blocks of all components for one patch of the
/// picture.
class UnitReader {
 public:
  UnitReader();
  UnitReader(const UnitReader&) = delete;
  UnitReader& operator=(const UnitReader&) = delete;
  ~UnitReader();

  /// Starts on a scan of `units` units, of which only the first `wanted` will be read. Each has
  /// `luma_blocks`, and one block of any other component. False if its tables or markers are in doubt.
  bool open(const jpeg_decompress_struct& header, std::string_view scan, std::size_t luma_blocks,
            std::size_t units, std::size_t wanted);

  /// The blocks of the next units, at least one and at most `most`, which are valid until the next call.
  /// Empty if any is in doubt.
  std::span<const Block> read(std::size_t most);

  std::size_t blocks_in_unit() const { return blocks_in_unit_; }

 private:
  struct Workspace;

  static std::unique_ptr<Workspace>& spare_workspace();
  bool assign_tables(const jpeg_decompress_struct& header);
  bool restart();
  bool decode_round();
  bool predict_dc(std::span<Block> blocks);

  std::unique_ptr<Workspace> workspace_;
  ScanBits bits_;
  std::size_t luma_blocks_ = 0;
  std::size_t blocks_in_unit_ = 0;
  std::size_t restart_interval_ = 0;
  std::size_t interval_ = 0;
  /// The units that are still to be read: of the scan, of those wanted, and of this interval.
  std::size_t left_ = 0;
  std::size_t wanted_ = 0;
  std::size_t left_in_interval_ = 0;
  /// The part of the last round that has not been read.
  Lanes::Result decoded_;
  std::array<int, 3> last_dc_{};
};

}  // namespace millstream::detail::jpeg
