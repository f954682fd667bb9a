// A dictionary's file is refused, or gives a dictionary that survives being saved and can be used.

#include <algorithm>

#include "harness.hpp"
#include "millstream/readers/label_dictionary.hpp"

namespace {

void check_dictionary(const ms::LabelDictionary& dictionary) {
  const auto again = ms::LabelDictionary::parse(dictionary.text(), "saved");
  expect(std::ranges::equal(again.entries(), dictionary.entries()), "saving keeps every entry");
  for (std::int32_t id = 0; id < dictionary.size(); ++id) {
    if (id == dictionary.unknown_id()) continue;
    expect(dictionary.encode(dictionary.decode({&id, 1})) == std::vector{id}, "each symbol has its id");
  }
}

}  // namespace

extern "C" int fuzz_dictionary(const std::uint8_t* data, std::size_t size) {
  const std::string_view input = as_text(data, size);
  if (const auto parsed = unless_refused([&] { return ms::LabelDictionary::parse(input, "input"); }))
    check_dictionary(*parsed);

  // The same for the dictionary of any label.
  const auto built = unless_refused([&] {
    ms::SymbolCounter counter;
    counter.add(input);
    return ms::LabelDictionary(counter);
  });
  if (built) check_dictionary(*built);
  return 0;
}
