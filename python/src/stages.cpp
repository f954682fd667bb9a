#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <utility>

#include "interpreter.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/readers/read_file.hpp"
#include "samples.hpp"
#include "shuffle_first.hpp"

namespace millstream::python {
namespace {

Records shuffled_records(const Records& input, std::optional<std::size_t> given) {
  const std::size_t size = given.value_or(std::numeric_limits<std::size_t>::max());
  const auto* offer = detail::offered<ShuffleFirst>(node_of(input));
  return offer != nullptr ? offer->shuffled(size) : input | shuffle(size);
}

void expect_new_field(const Record& record, std::string_view name) {
  if (record.find(name) != nullptr)
    throw Error(fmt::format("two fields are named '{}'", name), "give one of them another name");
}

Record merged(std::tuple<Record, Record>&& pair) {
  auto& [first, second] = pair;
  for (const Record::Field& field : second) expect_new_field(first, field.name());
  first.merge(std::move(second));
  return std::move(first);
}

using Renamings = std::vector<std::pair<std::string, std::string>>;

/// Gives the named fields their new names, and keeps the other fields or not.
Records rearranged(const Records& input, const std::string& stage, const Renamings& names, bool keep_others) {
  return input |
         map({stage, detail::version_of(fmt::format("{}", names))}, [names, keep_others](Record&& sample) {
           Record result;
           for (const auto& [old_name, name] : names) {
             expect_new_field(result, name);
             result.set(name, sample.take(old_name));
           }
           return keep_others ? merged({std::move(sample), std::move(result)}) : result;
         });
}

/// The value of an integer, or the number of elements in a list, an array or a text.
std::size_t length_in(const Record& record, const std::string& field) {
  const FieldValue& value = record[field];
  if (const auto* number = value.get_if<std::int64_t>()) return std::max<std::int64_t>(*number, 0);
  if (const auto* ids = value.get_if<std::vector<std::int32_t>>()) return ids->size();
  if (const auto* list = value.get_if<std::vector<std::int64_t>>()) return list->size();
  if (const auto* list = value.get_if<std::vector<double>>()) return list->size();
  if (const auto* text = value.get_if<std::string>()) return text->size();
  if (const auto* ragged = value.get_if<Ragged>()) return ragged->values.size();
  detail::refuse_field(field, value, "an int, a list, a text or a Ragged array");
}

Records grouped(const Records& input, std::size_t size, bool drop_last, bool refill) {
  return detail::gather_runs(input, size, {drop_last, refill}) |
         map({"group", detail::version_of()}, [](detail::Rows<Record>&& rows) {
           Record group;
           group.set(group_field, std::move(rows.samples));
           return group;
         });
}

template <class T>
void bind_stages_for_any(nb::module_& module) {
  module.def("take", [](const Reader<T>& input, std::int64_t count) { return input | take(count); });
  module.def("skip", [](const Reader<T>& input, std::int64_t count) { return input | skip(count); });
  module.def("repeat",
             [](const Reader<T>& input, std::optional<std::int64_t> times) { return input | repeat(times); });
}

void bind_batching(nb::module_& module) {
  module.def("batch", [](const Records& input, std::size_t size, bool drop_last, bool refill) {
    return input | batch(size, {drop_last, refill});
  });
  module.def("group", [](const Records& input, std::size_t size, bool drop_last, bool refill) {
    detail::require(size > 0 && size <= INT32_MAX, "group: the size must be from 1 to 2^31 - 1");
    return grouped(input, size, drop_last, refill);
  });
  module.def("bucket", [](const Records& input, std::size_t size, const std::string& field,
                          const std::vector<std::size_t>& bounds, bool drop_last) {
    return input | bucket(size, [field](const Record& record) { return length_in(record, field); },
                          {bounds, drop_last});
  });
  module.def("pad", [](const Batches& input, const std::string& column, double value, std::int32_t length) {
    return input | pad(column, {value, length});
  });
  module.def(
      "deliver",
      [](const Batches& input, std::size_t depth, std::optional<int> gpu, std::uintptr_t stream,
         bool pin_only) {
        return input | prefetch(gpu ? Device::cuda(*gpu) : Device::cpu(),
                                {depth, std::bit_cast<Stream>(stream), pin_only});
      },
      nb::call_guard<WithoutGil>());
}

}  // namespace

void bind_stages(nb::module_& module) {
  bind_stages_for_any<Record>(module);
  bind_stages_for_any<Batch>(module);
  bind_batching(module);

  module.def("shuffle", shuffled_records);
  module.def("shard", [](const Records& input, std::int64_t index, std::int64_t count) {
    return input | shard(index, count);
  });
  module.def("prefetch", [](const Records& input, std::size_t depth) { return input | prefetch(depth); });
  module.def("cache", [](const Records& input, const std::optional<std::filesystem::path>& folder) {
    return folder ? input | cache(folder->string()) : input | cache();
  });
  module.def("read_file",
             [](const Records& input, const std::string& field) { return input | read_file(field); });
  module.def("rearrange", rearranged);

  module.def("chain", [](const std::vector<Records>& inputs) { return chain(inputs); });
  module.def("mix", [](const std::vector<Records>& inputs, const std::vector<double>& weights,
                       const std::string& until) {
    return mix(inputs, weights, choice<Until>("mix: until", until, {"all_end", "first_ends"}));
  });
  module.def("zip", [](const std::vector<Records>& inputs, bool checked) {
    Records zipped = inputs.at(0);
    for (std::size_t i = 1; i < inputs.size(); ++i)
      zipped = detail::zipped(checked, zipped, inputs[i]) | map({"merge", detail::version_of()}, merged);
    return zipped;
  });
}

}  // namespace millstream::python
