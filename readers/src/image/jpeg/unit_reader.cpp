#include "image/jpeg/unit_reader.hpp"

#include <algorithm>
#include <exception>
#include <utility>

namespace millstream::detail::jpeg {
namespace {

/// Twice what samples of 8 bits can give.
constexpr int dc_limit = 2048;
static_assert(Lanes::spoilt_dc >= 2 * dc_limit);

bool has_blocks(std::span<const Block> run) { return !run.empty(); }

}  // namespace

/// A thread keeps this from one picture to the next, since setting it up takes longer than decoding a small
/// one, and the files of a data set often share their tables.
struct UnitReader::Workspace {
  std::array<CodeTable, 2> dc;
  std::array<CodeTable, 2> ac;
  Automaton automaton;
  Lanes lanes;
};

/// It is lent rather than shared: a thread that waits in a band's consumer may be given another picture.
std::unique_ptr<UnitReader::Workspace>& UnitReader::spare_workspace() {
  thread_local std::unique_ptr<Workspace> spare;
  return spare;
}

UnitReader::UnitReader() : workspace_(std::move(spare_workspace())) {
  if (!workspace_) workspace_ = std::make_unique<Workspace>();
}

UnitReader::~UnitReader() {
  // A round that ran out of memory may not have noted which blocks need clearing.
  if (std::uncaught_exceptions() == 0) spare_workspace() = std::move(workspace_);
}

bool UnitReader::open(const jpeg_decompress_struct& header, std::string_view scan, std::size_t luma_blocks,
                      std::size_t units, std::size_t wanted) {
  luma_blocks_ = luma_blocks;
  blocks_in_unit_ = luma_blocks + header.num_components - 1;
  restart_interval_ = header.restart_interval == 0 ? units : header.restart_interval;
  left_ = units;
  wanted_ = wanted;
  left_in_interval_ = std::min(restart_interval_, left_);
  if (!assign_tables(header)) return false;
  std::optional<ScanBits> bits = ScanBits::in(scan, (units + restart_interval_ - 1) / restart_interval_);
  if (!bits) return false;
  bits_ = std::move(*bits);
  return true;
}

bool UnitReader::assign_tables(const jpeg_decompress_struct& header) {
  std::array<Automaton::Tables, Automaton::most_blocks> unit;
  auto* next = unit.begin();
  for (const jpeg_component_info& component : std::span(header.comp_info, header.num_components)) {
    const int dc = component.dc_tbl_no;
    const int ac = component.ac_tbl_no;
    if (dc > 1 || ac > 1 || header.dc_huff_tbl_ptrs[dc] == nullptr ||
        header.ac_huff_tbl_ptrs[ac] == nullptr ||
        !workspace_->dc[dc].assign(*header.dc_huff_tbl_ptrs[dc], true) ||
        !workspace_->ac[ac].assign(*header.ac_huff_tbl_ptrs[ac], false)) {
      return false;
    }
    next = std::fill_n(next, next == unit.begin() ? luma_blocks_ : 1,
                       Automaton::Tables{&workspace_->dc[dc], &workspace_->ac[ac]});
  }
  workspace_->automaton.assign({unit.begin(), next});
  return true;
}

std::span<const Block> UnitReader::read(std::size_t most) {
  if (left_in_interval_ == 0 && !restart()) return {};
  if (std::ranges::none_of(decoded_.runs, has_blocks) && !decode_round()) return {};
  std::span<Block>& run = *std::ranges::find_if(decoded_.runs, has_blocks);
  const std::size_t units = std::min({most, left_in_interval_, run.size() / blocks_in_unit_});
  const std::span<Block> blocks = run.first(units * blocks_in_unit_);
  run = run.subspan(blocks.size());
  left_ -= units;
  wanted_ -= units;
  left_in_interval_ -= units;
  return predict_dc(blocks) ? blocks : std::span<Block>();
}

/// libjpeg objects to any whole byte between an interval's last unit and its marker.
bool UnitReader::restart() {
  const std::size_t end = bits_.ends[interval_++];
  if (std::ranges::any_of(decoded_.runs, has_blocks) || decoded_.position > end ||
      decoded_.position + 8 <= end)
    return false;
  decoded_.position = end;
  left_in_interval_ = std::min(restart_interval_, left_);
  last_dc_ = {};
  return true;
}

bool UnitReader::decode_round() {
  const std::size_t start = decoded_.position;
  const std::size_t end = bits_.ends[interval_];
  if (start >= end) return false;
  const std::size_t units = std::min({wanted_, left_in_interval_, Lanes::blocks_in_round / blocks_in_unit_});
  decoded_ = workspace_->lanes.decode({&workspace_->automaton, bits_.bytes.get(), blocks_in_unit_, start, end,
                                       units, (end - start) * units / left_in_interval_});
  return std::ranges::any_of(decoded_.runs, has_blocks);
}

/// A file has each DC term as its difference from the last of the same component.
bool UnitReader::predict_dc(std::span<Block> blocks) {
  unsigned spread = 0;
  const auto predict = [&spread](Block& block, int& last) {
    last += block.values[0];
    block.values[0] = static_cast<std::int16_t>(last);
    spread |= static_cast<unsigned>(last + dc_limit);
  };
  auto [luma, blue, red] = last_dc_;
  for (auto block = blocks.begin(); block != blocks.end();) {
    for (std::size_t i = 0; i < luma_blocks_; ++i) predict(*block++, luma);
    if (blocks_in_unit_ == luma_blocks_) continue;
    predict(*block++, blue);
    predict(*block++, red);
  }
  last_dc_ = {luma, blue, red};
  return spread < 2 * dc_limit;
}

}  // namespace millstream::detail::jpeg
