#include <filesystem>

#include "commands.hpp"
#include "millstream/datasets/label_list.hpp"

namespace millstream::command {

Report run(const Dict& flags, const Common& /*common*/) {
  SymbolCounter counter;
  for (const std::string& list : flags.lists) counter.add(label_list(list));
  if (counter.sorted().empty()) throw Error({flags.lists.front()}, {}, "the list has no labelled image");

  // An empty file, such as mktemp makes, has no ids to keep.
  const bool extending = std::filesystem::exists(flags.out) && !std::filesystem::is_empty(flags.out);
  const LabelDictionary before =
      extending ? LabelDictionary::load(flags.out) : LabelDictionary(SymbolCounter());
  const LabelDictionary after = extending ? before.extended(counter) : LabelDictionary(counter);
  after.save(flags.out);
  return Report()
      .add("dictionary", flags.out)
      .add("entries", after.entries().size())
      .add("added", before.missing(counter).size());
}

}  // namespace millstream::command
