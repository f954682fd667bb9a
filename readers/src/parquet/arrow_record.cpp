#include "parquet/arrow_record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "millstream/readers/file.hpp"
#include "millstream/readers/parquet.hpp"

namespace millstream {
namespace detail {
namespace {

/// The elements of an array from `first` up to `end`.
struct ArrowRange {
  const ArrowArray* array = nullptr;
  std::int64_t first = 0;
  std::int64_t end = 0;
};

/// One element of an array, or a null.
struct ArrowCell {
  explicit operator bool() const { return array != nullptr; }

  template <class T>
  T in_buffer(int buffer, std::int64_t ahead = 0) const {
    T value;
    std::memcpy(&value, static_cast<const char*>(array->buffers[buffer]) + (place + ahead) * sizeof value,
                sizeof value);
    return value;
  }

  bool bit(int buffer) const {
    return (static_cast<const std::uint8_t*>(array->buffers[buffer])[place / 8] >> (place % 8) & 1) != 0;
  }

  const ArrowArray* array = nullptr;
  std::int64_t place = 0;  ///< In the array's buffers, so with its offset.
};

/// Arrow does not check all that it decodes from a damaged file.
void expect_within(const ArrowArray& array, std::int64_t first, std::int64_t end) {
  if (first < 0 || end < first || end > array.length) throw Error("the row's data is damaged");
}

ArrowCell cell_in(const ArrowArray& array, std::int64_t index) {
  expect_within(array, index, index + 1);
  const ArrowCell cell{&array, array.offset + index};
  if (array.n_buffers == 0) return {};  // The type null.
  return array.null_count == 0 || array.buffers[0] == nullptr || cell.bit(0) ? cell : ArrowCell();
}

/// Goes on from `cell` through the level's structs and its dictionary.
ArrowCell cell_of(const ArrowLevel& level, ArrowCell cell) {
  for (const int member : level.members) {
    if (cell) cell = cell_in(*cell.array->children[member], cell.place);
  }
  if (!cell || level.layout == ArrowLayout::null) return {};
  if (level.index_bytes == 0) return cell;
  std::uint64_t index = 0;
  std::memcpy(&index, static_cast<const char*>(cell.array->buffers[1]) + cell.place * level.index_bytes,
              level.index_bytes);
  return cell_in(*cell.array->dictionary, static_cast<std::int64_t>(index & INT64_MAX >> 1));
}

/// Where a list, a text or bytes start and end.
std::pair<std::int64_t, std::int64_t> extent_of(const ArrowLevel& level, ArrowCell cell) {
  if (level.layout == ArrowLayout::fixed) return {cell.place * level.size, (cell.place + 1) * level.size};
  if (level.layout == ArrowLayout::offsets)
    return {cell.in_buffer<std::int32_t>(1), cell.in_buffer<std::int32_t>(1, 1)};
  return {cell.in_buffer<std::int64_t>(1), cell.in_buffer<std::int64_t>(1, 1)};
}

/// A null has none.
ArrowRange items_of(const ArrowLevel& level, ArrowCell list) {
  if (!list) return {};
  const auto [first, end] = extent_of(level, list);
  expect_within(*list.array->children[0], first, end);
  return {list.array->children[0], first, end};
}

std::string_view bytes_at(const ArrowLevel& level, ArrowCell cell) {
  if (!cell) return {};
  const auto buffer = [cell](int index) { return static_cast<const char*>(cell.array->buffers[index]); };
  if (level.layout == ArrowLayout::views) {
    const auto [size, start, index, offset] = cell.in_buffer<std::array<std::int32_t, 4>>(1);
    return {size <= 12 ? buffer(1) + 16 * cell.place + 4 : buffer(2 + index) + offset,
            static_cast<std::size_t>(size)};
  }
  const auto [first, end] = extent_of(level, cell);
  return {buffer(level.layout == ArrowLayout::fixed ? 1 : 2) + first, static_cast<std::size_t>(end - first)};
}

/// A uint64, or a decimal such as 1250e-2, whose integer is in two's complement with its low byte first.
std::string digits_at(const FieldPlan& plan, ArrowCell cell) {
  if (!cell) return {};
  if (!plan.scale) return fmt::to_string(cell.in_buffer<std::uint64_t>(1));
  const std::int64_t size = plan.levels.back().size;
  const auto* bytes = static_cast<const std::uint8_t*>(cell.array->buffers[1]) + cell.place * size;
  long double number = bytes[size - 1] - (bytes[size - 1] < 128 ? 0 : 256);
  for (std::int64_t byte = size - 2; byte >= 0; --byte) number = number * 256 + bytes[byte];
  return fmt::format("{:.0f}{}", number, *plan.scale == 0 ? "" : fmt::format("e{}", -*plan.scale));
}

/// Makes one field's values. A cell that is handed on with a level has been through that level's structs.
class FieldReader {
 public:
  FieldReader(const FieldPlan& plan, std::optional<double> fill)
      : plan_(&plan), fill_(fill), lists_(plan.levels.size() - 1) {}

  FieldValue read(ArrowCell row) const {
    const ArrowCell cell = cell_of(level(0), row);
    if (is_missing(cell) || lists_ == 0) return loose(0, cell);
    FieldValue regular;
    if (plan_->value == ArrowValue::number) {
      regular = with_number_type([&]<class E>(E) { return numbers<E>(cell); }, Elements());
    } else if (plan_->value == ArrowValue::text && lists_ == 1) {
      regular = texts(cell);
    }
    return regular.is_null() ? loose(0, cell) : std::move(regular);
  }

 private:
  const ArrowLevel& level(std::size_t depth) const { return plan_->levels[depth]; }
  bool is_missing(ArrowCell cell) const { return !cell && !fill_; }

  /// Calls `take` on each item of a list, until that returns false.
  template <class Take>
  bool all_items(std::size_t depth, ArrowCell list, const Take& take) const {
    const ArrowRange items = items_of(level(depth), list);
    for (std::int64_t index = items.first; index < items.end; ++index) {
      if (!take(cell_of(level(depth + 1), cell_in(*items.array, index)))) return false;
    }
    return true;
  }

  template <class Make, class... E>
  FieldValue with_number_type(const Make& make, ElementList<E...> /*types*/) const {
    FieldValue value;
    (void)((plan_->dtype == dtype_of<E>() && (value = make(E()), true)) || ...);
    return value;
  }

  template <class E>
  E number(ArrowCell cell) const {
    if (!cell) return filler<E>();
    if constexpr (std::same_as<E, bool>) return cell.bit(1);
    return cell.in_buffer<E>(1);
  }

  template <class E>
  E filler() const {
    const double fill = fill_.value_or(0);
    if constexpr (std::integral<E>) {
      if (fill != std::trunc(fill) || fill < static_cast<double>(std::numeric_limits<E>::min()) ||
          fill >= std::exp2(std::numeric_limits<E>::digits)) {
        throw Error(fmt::format("column '{}' is {}, whose null cannot be filled with {}", plan_->name,
                                plan_->type, fill));
      }
    }
    return static_cast<E>(fill);
  }

  /// Appends all the numbers below a cell. False if one of them is missing.
  template <class E>
  bool flatten(std::size_t depth, ArrowCell cell, std::vector<E>& out) const {
    if (is_missing(cell)) return false;
    if (depth == lists_) {
      out.push_back(number<E>(cell));
      return true;
    }
    if (!cell) {
      const std::int64_t count = level(depth).layout == ArrowLayout::fixed ? level(depth).size : 0;
      for (std::int64_t item = 0; item < count; ++item) flatten(depth + 1, {}, out);
      return true;
    }
    if constexpr (!std::same_as<E, bool>) {
      const ArrowRange items = items_of(level(depth), cell);
      if (level(depth + 1).layout == ArrowLayout::number && items.array->null_count == 0 &&
          items.array->n_children == 0 && items.array->dictionary == nullptr) {
        const E* values = static_cast<const E*>(items.array->buffers[1]) + items.array->offset;
        out.insert(out.end(), values + items.first, values + items.end);
        return true;
      }
    }
    return all_items(depth, cell, [&](ArrowCell item) { return flatten(depth + 1, item, out); });
  }

  /// Lists of numbers as a column can hold them, or else a null.
  template <class E>
  FieldValue numbers(ArrowCell cell) const {
    Shape shape;
    while (shape.size() < lists_ && level(shape.size()).layout == ArrowLayout::fixed)
      shape.push_back(level(shape.size()).size);
    // NOLINTNEXTLINE(*NewDeleteLeaks): the analyzer does not see std::any free its value.
    if (shape.size() < lists_ && lists_ > 1) return lists_ == 2 ? nested_numbers<E>(cell) : FieldValue();
    std::vector<E> values;
    if (!flatten(0, cell, values)) return {};
    if (shape.size() == lists_) return Tensor::from(std::move(values), std::move(shape));
    shape = {std::ssize(values)};
    return Ragged{Tensor::from(std::move(values), std::move(shape))};
  }

  /// They are widened to the two types that such lists have in Python.
  template <class E>
  FieldValue nested_numbers(ArrowCell cell) const {
    using Wide = std::conditional_t<std::integral<E>, std::int64_t, double>;
    using Plain = std::conditional_t<std::is_arithmetic_v<E>, E, float>;
    std::vector<std::vector<Wide>> lists;
    const bool complete = all_items(0, cell, [&](ArrowCell item) {
      std::vector<E> values;
      if (!flatten(1, item, values)) return false;
      std::vector<Wide>& list = lists.emplace_back(values.size());
      std::ranges::transform(values, list.begin(), [](E value) -> Wide { return static_cast<Plain>(value); });
      return true;
    });
    return complete ? FieldValue(std::move(lists)) : FieldValue();
  }

  FieldValue texts(ArrowCell cell) const {
    std::vector<std::string> texts;
    const bool complete = all_items(0, cell, [&](ArrowCell item) {
      texts.emplace_back(bytes_at(level(1), item));
      return !is_missing(item);
    });
    return complete ? FieldValue(std::move(texts)) : FieldValue();
  }

  /// Serves for any value.
  FieldValue loose(std::size_t depth, ArrowCell cell) const {
    if (is_missing(cell)) return {};
    if (depth == lists_) return single(cell);
    LooseList list{.type = plan_->type};
    all_items(depth, cell, [&](ArrowCell item) {
      list.items.push_back(loose(depth + 1, item));
      return true;
    });
    return list;
  }

  FieldValue single(ArrowCell cell) const {
    switch (plan_->value) {
      case ArrowValue::number:
        return with_number_type([&]<class E>(E) { return number<E>(cell); }, Elements());
      case ArrowValue::text:
        return bytes_at(level(lists_), cell);
      case ArrowValue::bytes:
        return SharedBytes(std::string(bytes_at(level(lists_), cell)));
      case ArrowValue::digits:
        return digits_at(*plan_, cell);
      case ArrowValue::image:
        return image(cell);
      default:
        return {};
    }
  }

  FileBytes image(ArrowCell cell) const {
    const ArrowCell contents = cell_of(plan_->image_bytes, cell);
    const std::string_view path = bytes_at(plan_->image_path, cell_of(plan_->image_path, cell));
    if (cell && !contents) {
      throw Error(fmt::format("column '{}' does not hold the file '{}', only its path", plan_->name, path),
                  fmt::format("choose the column '{}.path' to get the paths", plan_->name));
    }
    return {std::string(path.empty() ? plan_->name : path),
            std::string(bytes_at(plan_->image_bytes, contents))};
  }

  const FieldPlan* plan_;
  std::optional<double> fill_;
  std::size_t lists_;
};

}  // namespace

Record record_at(const ArrowArray& batch, std::int64_t row, std::span<const FieldPlan> fields,
                 std::optional<double> fill_nulls) {
  const ArrowCell cell = cell_in(batch, row);
  Record record;
  record.reserve(fields.size());
  // NOLINTNEXTLINE(*NewDeleteLeaks): the analyzer does not see std::any free its value.
  for (const FieldPlan& field : fields) record.set(field.name, FieldReader(field, fill_nulls).read(cell));
  return record;
}

}  // namespace detail

std::size_t LooseList::bytes() const {
  std::size_t total = items.capacity() * sizeof(FieldValue);
  for (const FieldValue& item : items) total += item.bytes();
  return total;
}

void columns(const LooseList& list, Columns& /*out*/, std::string_view name) {
  const auto has_null = [](const LooseList& outer, const auto& again) -> bool {
    return std::ranges::any_of(outer.items, [&](const FieldValue& item) {
      const auto* inner = item.get_if<LooseList>();
      return inner != nullptr ? again(*inner, again) : item.is_null();
    });
  };
  const bool null = has_null(list, has_null);
  throw Error(fmt::format("field '{}' is {}{}, which no column can hold", name, list.type,
                          null ? " with a null inside" : ""),
              fmt::format("{}convert or leave out the field, or use group in place of batch",
                          null ? "give fill_nulls, " : ""));
}

}  // namespace millstream
