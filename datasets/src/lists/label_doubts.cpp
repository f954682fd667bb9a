#include "millstream/datasets/detail/label_doubts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>

#include "lists/line_syntax.hpp"
#include "millstream/pipeline/detail/files.hpp"

namespace millstream::detail {
namespace {

using Labels = std::span<const std::u32string>;

constexpr std::size_t longest_affix = 40;
constexpr std::size_t longest_joined_path = 1024;

template <class Test>
bool holds_for_nearly_all(Labels labels, const Test& test) {
  return 10 * std::ranges::count_if(labels, test) >= 9 * std::ssize(labels);
}

/// The longest start that nearly all labels have. Sorted, those lie together, so the middle one is among
/// them.
std::u32string shared_start(std::vector<std::u32string> labels) {
  std::ranges::sort(labels);
  const std::u32string& middle = labels[labels.size() / 2];
  std::size_t length = 0;
  const auto shares_more = [&](const std::u32string& label) {
    return label.starts_with(middle.substr(0, length + 1));
  };
  while (length < std::min(middle.size(), longest_affix) && holds_for_nearly_all(labels, shares_more))
    ++length;
  return middle.substr(0, length);
}

std::u32string shared_end(std::vector<std::u32string> labels) {
  for (std::u32string& label : labels) std::ranges::reverse(label);
  std::u32string end = shared_start(std::move(labels));
  std::ranges::reverse(end);
  return end;
}

/// Plates, prices and dates truly share letters, digits, currency signs and hyphens. Programs add these.
bool has_syntax(std::string_view text) {
  return text.find_first_of(R"('"`\()[]{}<>=|;,:_#*^~)") != std::string_view::npos;
}

/// Such as "8 6 17". Printed groups of digits, as on a card, have leading zeros now and then.
bool is_row_of_numbers(const std::u32string& label) {
  const std::string text = to_utf8(label);
  const auto is_number = [](std::string_view cell) {
    return is_digits(cell) && (cell == "0" || cell[0] != '0');
  };
  return std::ranges::all_of(raw_cells(text, text.find(',') != std::string::npos ? ',' : ' '), is_number);
}

/// Such as "M I L L" or "M|I|L|L".
bool is_spelt_apart(const std::u32string& label) {
  for (std::size_t i = 1; i < label.size(); i += 2) {
    if (label[i] != label[1] || std::u32string_view(U" |,-").find(label[i]) == std::u32string_view::npos)
      return false;
  }
  return label.size() % 2 == 1;
}

/// A label of one symbol or number fits either form, so most must also have several parts.
bool share_the_form(Labels labels, bool (*has_form)(const std::u32string&)) {
  const auto has_parts = [](const std::u32string& label) {
    return label.find_first_of(U" |,-") != label.find_last_of(U" |,-");
  };
  return holds_for_nearly_all(labels, has_form) &&
         2 * std::ranges::count_if(labels, has_parts) > std::ssize(labels);
}

}  // namespace

void LabelPatterns::add(std::string_view label) {
  constexpr std::size_t most = 1024;
  if (added_++ % stride_ != 0) return;
  sample_.emplace_back(label);
  if (sample_.size() < most) return;
  for (std::size_t i = 1; i < most / 2; ++i) sample_[i] = std::move(sample_[2 * i]);
  sample_.resize(most / 2);
  stride_ *= 2;
}

std::optional<std::string> LabelPatterns::suspect() const {
  if (std::set(sample_.begin(), sample_.end()).size() < 3) return std::nullopt;
  std::vector<std::u32string> labels(sample_.size());
  std::ranges::transform(sample_, labels.begin(), symbols_of);

  std::vector<std::string> traits;
  if (const std::string start = to_utf8(shared_start(labels)); has_syntax(start))
    traits.push_back("start with " + start);
  // A whole number that went through a float ends in .0.
  if (const std::string end = to_utf8(shared_end(labels));
      has_syntax(end) || end.ends_with(".0") || image_name_end(end) == end.size())
    traits.push_back("end in " + end);
  if (share_the_form(labels, is_row_of_numbers)) {
    traits.emplace_back("are rows of numbers, like the ids of symbols");
  } else if (share_the_form(labels, is_spelt_apart)) {
    traits.emplace_back("have a separator between their symbols");
  }
  if (traits.empty()) return std::nullopt;
  return fmt::format(
      "nearly all labels {} (the first is {}); unless the images show that, the model learns the wrong text",
      fmt::join(traits, " and "), sample_.front());
}

std::optional<std::string> joined_line_in(std::string_view label, const std::string& list,
                                          const LabelListOptions& options) {
  const std::size_t end = image_name_end(label);
  if (end >= label.size()) return std::nullopt;  // The joined line has a label too.
  const ImageRoot root(list, options);
  for (std::size_t start = end - std::min(end, longest_joined_path); start < end; ++start) {
    const std::string_view name = label.substr(start, end - start);
    if (kind_of(root.resolve(name)) == FileKind::file)
      return fmt::format("the label holds the name of the image {}, so a line end may be missing before that",
                         name);
  }
  return std::nullopt;
}

}  // namespace millstream::detail
