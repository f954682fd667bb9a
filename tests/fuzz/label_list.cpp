// The line reader splits as a plain loop does, and a label list gives sound labels or an Error.

#include "millstream/datasets/label_list.hpp"

#include <utility>
#include <vector>

#include "harness.hpp"
#include "millstream/readers/detail/line_reader.hpp"
#include "millstream/readers/detail/text.hpp"

namespace {

std::vector<std::string> split_plainly(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    text.remove_prefix(lines.emplace_back(text.substr(0, text.find_first_of("\r\n"))).size());
    if (text.starts_with('\r')) text.remove_prefix(1);
    if (text.starts_with('\n')) text.remove_prefix(1);
  }
  return lines;
}

/// A long first line puts the end of the reader's first block in the middle of the input.
void check_lines(std::string_view input) {
  const std::string text = std::string((1U << 16U) - input.size() / 2 % 4096, 'x').append(input);
  ms::detail::LineReader reader(file_of(text));
  for (const std::string& line : split_plainly(text)) expect(reader.next() == line, "the lines are the same");
  expect(!reader.next(), "no line is left over");
}

}  // namespace

extern "C" int fuzz_label_list(const std::uint8_t* data, std::size_t size) {
  const std::string_view input = as_text(data, size);
  check_lines(input);

  std::vector<std::string> labels;
  unless_refused([&] {
    const auto list = ms::label_list(file_of(input), {.unlabelled = ms::Unlabelled::keep_all});
    for (auto& example : list.open({.threads = 1})) labels.push_back(std::move(example.label));
    return true;
  });
  for (const std::string& label : labels) {
    ms::detail::check_text(label);
    expect(label.find_first_of("\r\n") == std::string::npos, "a label is one line");
  }

  // Every form of text can be forced on any input.
  const auto format = static_cast<ms::ListFormat>(size % static_cast<std::size_t>(ms::ListFormat::lmdb));
  unless_refused([&] {
    const auto check = [](std::string_view label, ms::Origin) {
      expect(ms::detail::is_text(label), "a label is UTF-8");
    };
    ms::detail::for_each_label(file_of(input), {.format = format}, check, [](const ms::Error&) {});
    return true;
  });
  return 0;
}
