#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "millstream/pipeline/detail/tags.hpp"
#include "millstream/pipeline/map.hpp"
#include "millstream/pipeline/sequence.hpp"
#include "millstream/readers/tokens.hpp"
#include "tokens/widen.hpp"

namespace millstream {
namespace {

using TokenIds = std::vector<std::int64_t>;

TokenIds ids_in_field(Record& document, const std::string& field) {
  FieldValue& value = document[field];
  if (auto* ids = value.get_if<TokenIds>()) return std::move(*ids);
  if (const auto* ids = value.get_if<std::vector<std::int32_t>>()) return {ids->begin(), ids->end()};
  if (const auto* window = value.get_if<Tokens>()) return window->ids();
  const auto* ragged = value.get_if<Ragged>();
  const Tensor* tensor = ragged != nullptr ? &ragged->values : value.get_if<Tensor>();
  if (tensor == nullptr) detail::refuse_field(field, value, "a list of integers");
  if (!detail::is_token_type(tensor->dtype()) || tensor->device() != Device::cpu())
    throw Error(fmt::format("field '{}' holds {}, not token ids", field, to_string(tensor->dtype())));
  TokenIds ids(tensor->size());
  detail::widen_tokens(tensor->data(), tensor->dtype(), ids);
  return ids;
}

/// The row that is being filled.
class PackedRow {
 public:
  explicit PackedRow(const PackOptions& options) : length_(options.length), pad_(options.pad) {}

  bool empty() const { return tokens_.empty(); }
  std::size_t room() const { return length_ - tokens_.size(); }

  /// Takes as many of `ids` as fit, and returns their count. They start at `offset` in their document.
  std::size_t add(std::span<const std::int64_t> ids, const Tag& document, std::size_t offset) {
    if (empty()) {
      tag_ = detail::child_tag(document, offset);
      for (TokenIds* array : {&tokens_, &documents_, &positions_}) array->reserve(length_);
    }
    ids = ids.first(std::min(ids.size(), room()));
    const std::int64_t number = empty() ? 1 : documents_.back() + 1;
    tokens_.insert(tokens_.end(), ids.begin(), ids.end());
    end_piece(number);
    return ids.size();
  }

  /// Pads the row, and starts another.
  Slot<Record> take(detail::Salvage& salvage) {
    tokens_.resize(length_, pad_);
    end_piece(0);
    const Shape shape{static_cast<std::int64_t>(length_)};
    Record row;
    row.reserve(3);
    row.set("tokens", Tensor::from(std::exchange(tokens_, {}), shape));
    row.set("documents", Tensor::from(std::exchange(documents_, {}), shape));
    row.set("positions", Tensor::from(std::exchange(positions_, {}), shape));
    salvage.give_to(tag_);
    return {std::move(tag_), std::move(row)};
  }

 private:
  void end_piece(std::int64_t number) {
    const auto start = std::ssize(positions_);
    documents_.resize(tokens_.size(), number);
    positions_.resize(tokens_.size());
    std::iota(positions_.begin() + start, positions_.end(), 0);
  }

  std::size_t length_;
  std::int64_t pad_;
  Tag tag_;
  TokenIds tokens_;
  TokenIds documents_;
  TokenIds positions_;
};

Sequence<Record> packed_rows(Input<TokenIds> input, const PackOptions* options) {
  detail::Reservation memory = context_of(input).reserve(1);
  memory.cover(3 * options->length * sizeof(std::int64_t), 1);
  PackedRow row(*options);
  detail::Salvage salvage;
  while (auto document = co_await input) {
    if (!document->value) {
      salvage.give_to(document->tag);
      co_yield Slot<Record>(std::move(document->tag));
      continue;
    }
    salvage.take_from(document->tag);
    const std::span<const std::int64_t> ids = document->get();
    if (!options->split && ids.size() > row.room() && !row.empty()) co_yield row.take(salvage);
    for (std::size_t done = 0; done < ids.size();) {
      done += row.add(ids.subspan(done), document->tag, done);
      if (row.room() == 0) co_yield row.take(salvage);
    }
  }
  if (!row.empty()) co_yield row.take(salvage);
  if (auto tag = salvage.rest()) co_yield Slot<Record>(std::move(*tag));
}

}  // namespace

Reader<Record> detail::packed_tokens(const Reader<Record>& documents, const PackOptions& options) {
  require(options.length > 0 && options.length <= 1 << 28, "pack_tokens: the length must be from 1 to 2^28");
  const auto ids_of = [options](Record&& document) {
    TokenIds ids = ids_in_field(document, options.field);
    if (options.end) ids.push_back(*options.end);
    return ids;
  };
  const std::string ids_version = version_of(options.field, options.end.has_value(), options.end.value_or(0));
  return add_sequence(
      {.name = "pack_tokens", .version = version_of(options.length, options.pad, options.split)}, {},
      [options](Input<TokenIds> input) { return packed_rows(input, &options); },
      documents | map({"token_ids", ids_version}, ids_of));
}

}  // namespace millstream
