#include "parquet/field_plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <span>
#include <string_view>

#include "millstream/pipeline/error.hpp"

namespace millstream::detail {
namespace {

/// One of the format strings of the C data interface, or their common start.
struct ArrowFormat {
  std::string_view start;
  std::string_view name;
  ArrowValue value = ArrowValue::number;
  ArrowLayout layout = ArrowLayout::number;
  DType dtype = DType::uint8;
};

constexpr ArrowFormat number_format(std::string_view start, DType dtype, std::string_view name = {}) {
  return {.start = start, .name = name, .dtype = dtype};
}

constexpr std::array value_formats{number_format("b", DType::boolean),
                                   number_format("c", DType::int8),
                                   number_format("C", DType::uint8),
                                   number_format("s", DType::int16),
                                   number_format("S", DType::uint16),
                                   number_format("i", DType::int32),
                                   number_format("I", DType::uint32),
                                   number_format("l", DType::int64),
                                   number_format("e", DType::float16),
                                   number_format("f", DType::float32),
                                   number_format("g", DType::float64),
                                   number_format("tdD", DType::int32, "date[day]"),
                                   number_format("tdm", DType::int64, "date[ms]"),
                                   number_format("tts", DType::int32, "time[s]"),
                                   number_format("ttm", DType::int32, "time[ms]"),
                                   number_format("ttu", DType::int64, "time[us]"),
                                   number_format("ttn", DType::int64, "time[ns]"),
                                   number_format("tss", DType::int64, "timestamp[s]"),
                                   number_format("tsm", DType::int64, "timestamp[ms]"),
                                   number_format("tsu", DType::int64, "timestamp[us]"),
                                   number_format("tsn", DType::int64, "timestamp[ns]"),
                                   number_format("tDs", DType::int64, "duration[s]"),
                                   number_format("tDm", DType::int64, "duration[ms]"),
                                   number_format("tDu", DType::int64, "duration[us]"),
                                   number_format("tDn", DType::int64, "duration[ns]"),
                                   ArrowFormat{"n", "null", ArrowValue::null, ArrowLayout::null},
                                   ArrowFormat{"u", "string", ArrowValue::text, ArrowLayout::offsets},
                                   ArrowFormat{"U", "string", ArrowValue::text, ArrowLayout::long_offsets},
                                   ArrowFormat{"vu", "string", ArrowValue::text, ArrowLayout::views},
                                   ArrowFormat{"z", "binary", ArrowValue::bytes, ArrowLayout::offsets},
                                   ArrowFormat{"Z", "binary", ArrowValue::bytes, ArrowLayout::long_offsets},
                                   ArrowFormat{"vz", "binary", ArrowValue::bytes, ArrowLayout::views},
                                   ArrowFormat{"w:", "binary", ArrowValue::bytes, ArrowLayout::fixed}};

/// That of the values, if they lie in a dictionary.
std::string_view format_of(const ArrowSchema& type) {
  return (type.dictionary != nullptr ? *type.dictionary : type).format;
}

/// Null for a type that cannot be read.
const ArrowFormat* value_format(std::string_view format) {
  const auto* found = std::ranges::find_if(
      value_formats, [format](const ArrowFormat& known) { return format.starts_with(known.start); });
  return found != value_formats.end() ? found : nullptr;
}

std::string unreadable_type(std::string_view format) {
  if (format.starts_with("d:")) return fmt::format("decimal({})", format.substr(2));
  if (format.starts_with("+v")) return "list_view";
  return format == "L" ? "uint64" : fmt::format("Arrow's type '{}'", format);
}

[[noreturn]] void refuse_type(const std::string& column, const std::string& type) {
  throw Error(fmt::format("column '{}' is {}, which no tensor can hold", column, type),
              "name the columns that you need with the option `columns`");
}

/// A map is a list of structs, whose members are "key" and "value".
std::optional<ArrowLayout> list_layout(std::string_view format) {
  if (format == "+l" || format == "+m") return ArrowLayout::offsets;
  if (format == "+L") return ArrowLayout::long_offsets;
  if (format.starts_with("+w:")) return ArrowLayout::fixed;
  return std::nullopt;
}

void describe_level(const ArrowSchema& type, ArrowLayout layout, ArrowLevel& level) {
  level.layout = layout;
  const std::string_view format = format_of(type);
  if (layout == ArrowLayout::fixed) level.size = std::stoll(std::string(format.substr(format.find(':') + 1)));
  if (type.dictionary == nullptr) return;
  const ArrowFormat* index = value_format(type.format);
  level.index_bytes = index != nullptr ? size_of(index->dtype) : sizeof(std::uint64_t);
}

std::span<ArrowSchema* const> children_of(const ArrowSchema& type) {
  return {type.children, static_cast<std::size_t>(type.n_children)};
}

std::string name_of(const ArrowSchema& type) { return type.name != nullptr ? type.name : ""; }

/// Whether `field` is `column` or a member of it.
bool lies_in(std::string_view field, std::string_view column) {
  return field.starts_with(column) && (field.size() == column.size() || field[column.size()] == '.');
}

/// Walks a schema depth first, which is the order of Parquet's columns.
class FieldPlanner {
 public:
  FieldPlanner(const ArrowSchema& schema, const std::vector<std::string>& columns) : columns_(&columns) {
    visit_members(schema, {.levels = {{}}}, "");
  }

  std::vector<FieldPlan> chosen;
  std::vector<std::string> names;  ///< Of all fields.

 private:
  void visit_members(const ArrowSchema& type, const FieldPlan& outer, const std::string& prefix) {
    for (int index = 0; const ArrowSchema* member : children_of(type)) {
      FieldPlan field = outer;
      field.name = prefix + name_of(*member);
      field.levels.back().members.push_back(index++);
      visit(*member, std::move(field));
    }
  }

  void visit(const ArrowSchema& type, FieldPlan field) {
    const std::string_view format = format_of(type);
    if (const auto layout = list_layout(format)) {
      describe_level(type, *layout, field.levels.back());
      field.levels.emplace_back();
      return visit(*type.children[0], std::move(field));
    }
    if (format == "+s" && !plan_image(type, field)) return visit_members(type, field, field.name + '.');
    count_leaves(type, field);
    names.push_back(field.name);
    const auto holds_field = [&](const std::string& column) { return lies_in(field.name, column); };
    if (!columns_->empty() && std::ranges::none_of(*columns_, holds_field)) return;
    if (field.value != ArrowValue::image) plan_values(type, field);
    field.type = in_lists(field, field.type);
    chosen.push_back(std::move(field));
  }

  void count_leaves(const ArrowSchema& type, FieldPlan& field) {
    if (type.n_children == 0) field.leaves.push_back(leaves_++);
    for (const ArrowSchema* child : children_of(type)) count_leaves(*child, field);
  }

  /// Hugging Face stores an image, or any other file, as struct<bytes, path>.
  bool plan_image(const ArrowSchema& type, FieldPlan& field) const {
    const auto is_member = [&](const std::string& column) {
      return column != field.name && lies_in(column, field.name);
    };
    const auto plan_member = [&](std::string_view name, ArrowValue value, ArrowLevel& level) {
      const int index = name_of(*type.children[0]) == name ? 0 : 1;
      const ArrowSchema& member = *type.children[index];
      const ArrowFormat* format = value_format(format_of(member));
      // A writer that sees no path at all gives that member the type null.
      if (name_of(member) != name || format == nullptr) return false;
      if (format->value != value && format->value != ArrowValue::null) return false;
      level.members = {index};
      describe_level(member, format->layout, level);
      return true;
    };
    if (type.n_children != 2 || std::ranges::any_of(*columns_, is_member) ||
        !plan_member("bytes", ArrowValue::bytes, field.image_bytes) ||
        !plan_member("path", ArrowValue::text, field.image_path))
      return false;
    field.value = ArrowValue::image;
    field.type = "struct<bytes, path>";
    field.levels.back().layout = ArrowLayout::fixed;
    return true;
  }

  static void plan_values(const ArrowSchema& type, FieldPlan& field) {
    const ArrowFormat* format = value_format(format_of(type));
    if (format_of(type) == "L" || format_of(type).starts_with("d:")) return plan_digits(type, field);
    if (format == nullptr) refuse_type(field.name, in_lists(field, unreadable_type(format_of(type))));
    describe_level(type, format->layout, field.levels.back());
    field.value = format->value;
    field.dtype = format->dtype;
    field.type = format->name.empty() ? to_string(format->dtype) : format->name;
  }

  /// A decimal's format is "d:<precision>,<scale>", with ",<bits>" unless those are 128.
  static void plan_digits(const ArrowSchema& type, FieldPlan& field) {
    const std::string format(format_of(type));
    ArrowLevel& level = field.levels.back();
    describe_level(type, ArrowLayout::number, level);
    field.value = ArrowValue::digits;
    field.type = unreadable_type(format);
    if (format == "L") return;
    const std::size_t comma = format.find(',');
    field.scale = std::stoi(format.substr(comma + 1));
    level.size = format.rfind(',') == comma ? 16 : std::stoi(format.substr(format.rfind(',') + 1)) / 8;
  }

  static std::string in_lists(const FieldPlan& field, std::string type) {
    for (std::size_t level = 1; level < field.levels.size(); ++level) type = fmt::format("list<{}>", type);
    return type;
  }

  const std::vector<std::string>* columns_;
  int leaves_ = 0;
};

/// Whether `one` holds only nulls, or lists of them, where `other` has a type that such values can have.
bool is_untyped_beside(const FieldPlan& one, const FieldPlan& other) {
  return one.value == ArrowValue::null && one.levels.size() <= other.levels.size();
}

std::vector<std::string_view> sorted_names(const std::vector<FieldPlan>& fields) {
  std::vector<std::string_view> names(fields.size());
  std::ranges::transform(fields, names.begin(), &FieldPlan::name);
  std::ranges::sort(names);
  return names;
}

}  // namespace

std::vector<FieldPlan> plan_fields(const ArrowSchema& schema, const std::vector<std::string>& columns) {
  FieldPlanner planner(schema, columns);
  for (const std::string& column : columns) {
    if (std::ranges::none_of(planner.names, [&](const std::string& name) { return lies_in(name, column); }))
      throw Error(
          fmt::format("there is no column '{}', only '{}'", column, fmt::join(planner.names, "', '")));
  }
  if (planner.chosen.empty()) throw Error("the file has no columns");
  std::set<std::string_view> seen;
  for (const FieldPlan& field : planner.chosen) {
    if (!seen.insert(field.name).second) throw Error(fmt::format("two columns are named '{}'", field.name));
  }
  return std::move(planner.chosen);
}

void expect_tensors(const std::vector<FieldPlan>& fields) {
  for (const FieldPlan& field : fields) {
    if (field.value == ArrowValue::digits) refuse_type(field.name, field.type);
  }
}

void reconcile_fields(std::vector<FieldPlan>& common, const std::vector<FieldPlan>& fields) {
  constexpr const char* hint = "name the columns that agree with the option `columns`";
  if (common.empty()) common = fields;
  if (sorted_names(fields) != sorted_names(common)) {
    throw Error(fmt::format("the columns are '{}' here, but '{}' in the files before",
                            fmt::join(sorted_names(fields), "', '"), fmt::join(sorted_names(common), "', '")),
                hint);
  }
  for (const FieldPlan& field : fields) {
    FieldPlan& known = *std::ranges::find(common, field.name, &FieldPlan::name);
    if (is_untyped_beside(known, field)) known = field;
    if (field.type != known.type && !is_untyped_beside(field, known)) {
      throw Error(fmt::format("column '{}' is {} here, but {} in the files before", field.name, field.type,
                              known.type),
                  hint);
    }
  }
}

void complete_fields(std::vector<FieldPlan>& fields, const std::vector<FieldPlan>& common) {
  for (FieldPlan& field : fields) {
    const auto known = std::ranges::find(common, field.name, &FieldPlan::name);
    if (known == common.end() || !is_untyped_beside(field, *known)) continue;
    // Its own last level still says that every value is missing.
    field.levels.insert(field.levels.end(), known->levels.begin() + std::ssize(field.levels),
                        known->levels.end());
    field.type = known->type;
    field.value = known->value;
    field.dtype = known->dtype;
  }
}

}  // namespace millstream::detail
