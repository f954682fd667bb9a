#include <filesystem>

#include "interpreter.hpp"
#include "millstream/readers/encode_label.hpp"

namespace millstream::python {
namespace {

DictionaryFormat format_named(const std::string& name) {
  return choice<DictionaryFormat>("format", name, {"counted", "plain"});
}

nb::dict counts_to_python(std::span<const SymbolCount> entries) {
  nb::dict counts;
  for (const SymbolCount& entry : entries) counts[text_to_python(entry.symbol)] = entry.count;
  return counts;
}

}  // namespace

void bind_dictionary(nb::module_& module) {
  nb::class_<SymbolCounter>(module, "SymbolCounter")
      .def(nb::init<>())
      .def("add", [](SymbolCounter& counter, const nb::str& label) { counter.add(text_from_python(label)); });

  nb::class_<LabelDictionary>(module, "Dictionary")
      .def("text", [](const LabelDictionary& dictionary) { return dictionary.text(); })
      .def("save", [](const LabelDictionary& dictionary, const std::filesystem::path& path,
                      const std::string& format) { dictionary.save(path, format_named(format)); })
      .def("size", &LabelDictionary::size)
      .def("unknown_id", &LabelDictionary::unknown_id)
      .def("counts", [](const LabelDictionary& dictionary) { return counts_to_python(dictionary.entries()); })
      .def("missing",
           [](const LabelDictionary& dictionary, const SymbolCounter& counter) {
             return counts_to_python(dictionary.missing(counter));
           })
      .def("encode", [](const LabelDictionary& dictionary,
                        const std::string& label) { return dictionary.encode(label); })
      .def("decode", [](const LabelDictionary& dictionary,
                        const std::vector<std::int32_t>& ids) { return dictionary.decode(ids); })
      .def("extended",
           [](const LabelDictionary& dictionary, const SymbolCounter& counter, std::uint64_t min_count) {
             return dictionary.extended(counter, {.min_count = min_count});
           });

  module.def("build_dictionary", [](const SymbolCounter& counter, bool graphemes, bool fold_case,
                                    std::uint64_t min_count, const std::string& alphabet, bool space) {
    return LabelDictionary(counter, {{graphemes, fold_case}, min_count, alphabet, space});
  });
  module.def("load_dictionary", [](const std::filesystem::path& path, bool space) {
    const WithoutGil unlocked;
    return LabelDictionary::load(path, {space});
  });
  module.def("parse_dictionary",
             [](const std::string& text) { return LabelDictionary::parse(text, "dictionary"); });
  module.def("encode_label",
             [](const Records& input, const std::string& dictionary, const std::string& field) {
               return input | encode_label(LabelDictionary::parse(dictionary, "dictionary"), field);
             });
}

}  // namespace millstream::python
