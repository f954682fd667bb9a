// A dictionary's file is refused, or gives a dictionary that survives being saved and can be used.

#include <algorithm>

#include "harness.hpp"
#include "millstream/readers/label_dictionary.hpp"

namespace {

void check_saving(const ms::LabelDictionary& dictionary) {
  for (const auto format : {ms::DictionaryFormat::counted, ms::DictionaryFormat::plain}) {
    const auto again = ms::LabelDictionary::parse(dictionary.text(format), "saved");
    expect(std::ranges::equal(again.entries(), dictionary.entries(), {}, &ms::SymbolCount::symbol,
                              &ms::SymbolCount::symbol),
           "saving keeps every id");
    expect(again.rules() == dictionary.rules(), "saving keeps the rules");
    expect(again.text(format) == dictionary.text(format), "saving again changes nothing");
  }
}

}  // namespace

extern "C" int fuzz_dictionary(const std::uint8_t* data, std::size_t size) {
  const std::string_view input = as_text(data, size);
  if (const auto parsed = unless_refused([&] { return ms::LabelDictionary::parse(input, "input"); }))
    check_saving(*parsed);

  // The same for the dictionary of any label, under any rules.
  ms::SymbolCounter counter;
  const auto counted = unless_refused([&] {
    counter.add(input);
    return true;
  });
  if (!counted) return 0;
  const ms::LabelDictionary built(counter,
                                  {.rules = {.graphemes = size % 2 == 1, .fold_case = size % 4 > 1}});
  check_saving(built);
  expect(std::ranges::count(built.encode(input), built.unknown_id()) == 0, "each counted symbol has an id");
  return 0;
}
