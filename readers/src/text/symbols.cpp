#include "millstream/readers/symbols.hpp"

#include <algorithm>

#include "millstream/readers/detail/text.hpp"

namespace millstream {
namespace {

void append_symbols(std::u32string_view points, bool graphemes, std::vector<std::string>& symbols) {
  if (graphemes) {
    for (const auto cluster : detail::graphemes_of(points)) symbols.push_back(detail::to_utf8(cluster));
  } else {
    for (const char32_t point : points) symbols.push_back(detail::to_utf8(point));
  }
}

}  // namespace

std::vector<std::string> SymbolRules::split(std::string_view label) const {
  const std::u32string points = detail::symbols_of(label);
  std::vector<std::string> symbols;
  symbols.reserve(points.size());
  if (!fold_case) {
    append_symbols(points, graphemes, symbols);
    return symbols;
  }
  // One cluster at a time, so that a counter's clusters give the same symbols as the labels they came from.
  for (const std::u32string_view cluster : detail::graphemes_of(points))
    append_symbols(detail::case_folded(detail::to_utf8(cluster)), graphemes, symbols);
  return symbols;
}

void SymbolCounter::add(std::string_view label) {
  if (std::ranges::all_of(label, [](char c) { return c >= ' ' && c <= '~'; })) {
    for (const char c : label) ++ascii_[static_cast<unsigned char>(c)];
    return;
  }
  if (label.find_first_of("\r\n") != std::string_view::npos) throw Error("a label may not hold a line break");
  const std::u32string points = detail::symbols_of(label);
  for (const std::u32string_view cluster : detail::graphemes_of(points)) ++others_[std::u32string(cluster)];
}

SymbolCounter& SymbolCounter::operator+=(const SymbolCounter& other) {
  for (std::size_t code = 0; code < ascii_.size(); ++code) ascii_[code] += other.ascii_[code];
  for (const auto& [cluster, count] : other.others_) others_[cluster] += count;
  return *this;
}

std::vector<SymbolCount> SymbolCounter::sorted(SymbolRules rules) const {
  std::unordered_map<std::string, std::uint64_t> counts;
  const auto add_cluster = [&](const std::string& cluster, std::uint64_t count) {
    for (const std::string& symbol : rules.split(cluster)) counts[symbol] += count;
  };
  for (char32_t point = 0; point < ascii_.size(); ++point) {
    if (ascii_[point] > 0) add_cluster(detail::to_utf8(point), ascii_[point]);
  }
  for (const auto& [cluster, count] : others_) add_cluster(detail::to_utf8(cluster), count);

  std::vector<SymbolCount> entries;
  entries.reserve(counts.size());
  for (const auto& [symbol, count] : counts) entries.push_back({symbol, count});
  // UTF-8 sorts as its code points do.
  std::ranges::sort(entries, [](const SymbolCount& a, const SymbolCount& b) {
    return a.count != b.count ? a.count > b.count : a.symbol < b.symbol;
  });
  return entries;
}

}  // namespace millstream
