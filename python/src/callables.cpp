// The stages and the source that call a Python function.

#include <fmt/format.h>

#include <functional>
#include <utility>

#include "arrays.hpp"
#include "interpreter.hpp"
#include "millstream/pipeline/filter.hpp"
#include "millstream/pipeline/flat_map.hpp"
#include "millstream/pipeline/source.hpp"
#include "samples.hpp"

namespace millstream::python {
namespace {

/// A user's function, and what the engine is told of it.
struct Callable {
  Shared function;
  detail::NodeHead head;
};

template <class T>
using MapBody = std::function<T(T&, const Tag&, const detail::Context&)>;

/// Waiting for the GIL can take milliseconds, so that is done once for a whole chunk.
template <class T>
std::shared_ptr<detail::Chunk> map_with_gil(const void* body, const std::string& name, detail::Chunk& chunk,
                                            detail::MapCall& map_call) {
  const WithGil gil;
  return detail::map_chunk<T, T, MapBody<T>>(body, name, chunk, map_call);
}

bool has_no_rows(const Record& record) { return is_empty_group(record); }
bool has_no_rows(const Batch& batch) { return batch.size() == 0; }
nb::dict argument_for(const Record& record) { return record_to_python(record); }
nb::dict argument_for(const Batch& batch) { return batch_to_python(batch, true); }

/// Replaces each item by `finish(item, what the function returns for it)`.
template <class T>
Reader<T> python_map(const Reader<T>& input, const Callable& callable, T (*finish)(T&, nb::handle)) {
  MapBody<T> body = [callable, finish](T& item, const Tag& tag, const detail::Context& context) {
    if (has_no_rows(item)) return std::move(item);
    return in_python([&] {
      const nb::object key = callable.head.random ? nb::cast(context.random(tag).bits()) : nb::object();
      return finish(item, call(callable.function.get(), argument_for(item), key));
    });
  };
  detail::NodeHead head = callable.head;
  head.makeup = detail::makeup_of<T>();
  return Reader<T>(detail::map_chain(std::move(head), {.takes_gil = true}, node_of(input),
                                     {detail::boxed(std::move(body)), map_with_gil<T>}));
}

Record new_sample(Record& /*old*/, nb::handle result) { return record_from_python(result); }

/// Stands for a sample that a filter has turned down.
constexpr const char* rejected_field = "(rejected)";

Record kept_or_rejected(Record& sample, nb::handle result) {
  return nb::bool_(result) ? std::move(sample) : Record{Record::Field(rejected_field, FieldValue())};
}

Record group_of_samples(Record& /*old*/, nb::handle result) {
  std::vector<Record> samples;
  const nb::iterator iterator = nb::iter(result);
  while (const nb::object sample = next_of(iterator.ptr())) samples.push_back(record_from_python(sample));
  Record group;
  group.set(group_field, std::move(samples));
  return group;
}

Batch new_batch(Batch& old, nb::handle result) {
  std::vector<Column> arrays;
  for (const Record::Field& field : record_from_python(result)) {
    const auto* tensor = field.value.get_if<Tensor>();
    if (tensor == nullptr)
      throw Error(fmt::format("a batch holds arrays of numbers, and '{}' is none", field.name()));
    arrays.push_back({*tensor, std::string(field.name())});
  }
  return old.with_columns(std::move(arrays));
}

/// Nothing at the iterator's end.
std::optional<Slot<Record>> next_slot(Source<Record>& out, const Shared& iterator, std::uint64_t line) {
  return in_python([&]() -> std::optional<Slot<Record>> {
    const nb::object sample = next_of(iterator.get());
    if (!sample) return std::nullopt;
    return out.slot(line, [&] { return in_python([&] { return record_from_python(sample); }); });
  });
}

Shared start_iterator(const Shared& function, std::optional<std::uint64_t> key) {
  return in_python(
      [&] { return share(nb::iter(call(function.get(), key ? nb::cast(*key) : nb::object())).ptr()); });
}

Sequence<Record> pull(Source<Record> out, Shared function, std::optional<std::uint64_t> key) {
  const Shared iterator = start_iterator(function, key);
  for (std::uint64_t line = 1; auto slot = next_slot(out, iterator, line); ++line) {
    co_yield std::move(*slot);
    co_await std::suspend_always();  // The next sample may be long in coming.
  }
}

Records python_source(const Callable& callable) {
  const SourceOptions options{
      .name = callable.head.name, .version = callable.head.version, .blocking = Blocking::always};
  const Shared& function = callable.function;
  if (!callable.head.random)
    return source<Record>(options,
                          [function](Source<Record> out) { return pull(std::move(out), function, {}); });
  return source<Record>(options, [function](Source<Record> out, Random random) {
    return pull(std::move(out), function, random.bits());
  });
}

/// Reads a Callback of _chain.py. It refers to that weakly, since the garbage collector could not see a
/// cycle through a chain.
Callable callable_of(nb::handle callback) {
  const nb::object proxy = nb::module_::import_("weakref").attr("proxy")(callback);
  return {share(proxy),
          {nb::cast<std::string>(callback.attr("name")), nb::cast<std::string>(callback.attr("version")),
           nb::bool_(callback.attr("blocking")) ? Blocking::always : Blocking::never,
           static_cast<bool>(nb::bool_(callback.attr("random")))}};
}

}  // namespace

void bind_callables(nb::module_& module) {
  module.def("source", [](nb::handle callback) { return python_source(callable_of(callback)); });
  module.def("map", [](const Records& input, nb::handle callback) {
    return python_map(input, callable_of(callback), new_sample);
  });
  module.def("map", [](const Batches& input, nb::handle callback) {
    return python_map(input, callable_of(callback), new_batch);
  });
  module.def("filter", [](const Records& input, nb::handle callback) {
    return python_map(input, callable_of(callback), kept_or_rejected) |
           filter([](const Record& sample) { return sample.find(rejected_field) == nullptr; });
  });
  module.def("flat_map", [](const Records& input, nb::handle callback) {
    return python_map(input, callable_of(callback), group_of_samples) |
           flat_map({.version = detail::version_of()},
                    [](Record&& group) { return std::move(group.get<std::vector<Record>>(group_field)); });
  });
}

}  // namespace millstream::python
