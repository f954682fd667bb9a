#include "encoder/table_plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "encoder/decide.hpp"
#include "millstream/pipeline/map.hpp"
#include "millstream/pipeline/sources.hpp"

namespace millstream::detail {
namespace {

/// The median of the first rows' times, where a row that has none counts as the earliest.
double typical_time(const TableFile& table, const ColumnReader& column) {
  std::vector<double> times;
  for (const std::string& cell : table.head(column.place()))
    times.push_back(column.time_in(cell).value_or(-HUGE_VAL));
  std::ranges::sort(times);
  return times.empty() ? -HUGE_VAL : times[(times.size() - 1) / 2];
}

FeatureLimits limits_for(const TableSurvey& survey, const TableOptions& options) {
  const std::uint64_t in_all_rows = options.min_count.value_or(
      std::clamp<std::uint64_t>(survey.train_rows / 10'000, survey.train_rows < 200 ? 1 : 2, 10));
  const std::uint64_t sampled = survey.sample.empty() ? 0 : survey.sample.front().size();
  return {std::max<std::size_t>((in_all_rows * sampled + survey.train_rows / 2) / survey.train_rows, 1),
          static_cast<std::size_t>(options.max_categories), static_cast<std::size_t>(options.buckets)};
}

class TablePlanner {
 public:
  TablePlanner(const TableFile& table, const TableOptions& options)
      : table_(&table), options_(&options), label_place_(table.places_of({options.label}).front()) {
    for (const std::string& name : table.layout().names) plan_.columns.push_back({name});
    choose_columns();
    choose_order();
    warn_of_doubts();
  }

  TablePlan finish(const LabelReader& label, const OpenOptions& open) {
    const TableSurvey survey = survey_rows(label, open);
    const std::uint64_t rows = survey.train_rows + survey.test_rows;
    if (survey.positive_rows == 0 && !options_->positive.empty())
      refuse(fmt::format("no row has the label '{}'", options_->positive));
    if (survey.positive_rows == 0 || survey.positive_rows == rows)
      plan_.warnings.emplace_back("all rows have the same label, so there is nothing to learn");
    plan_.first_test_row = survey.first_test_row;
    plan_.columns[label_place_].kind = ColumnKind::label;
    plan_.columns[label_place_].note = fmt::format(
        "{:.3g}% are 1", 100 * static_cast<double>(survey.positive_rows) / static_cast<double>(rows));
    for (const std::string& name : table_->nested_columns())
      plan_.columns.push_back({name, ColumnKind::left_out, "it holds lists or bytes"});

    learnt_ = {.columns = {.label = options_->label, .header = options_->header},
               .positive = options_->positive};
    const FeatureLimits limits = limits_for(survey, *options_);
    learn_columns(survey, limits, open);
    if (learnt_.features.empty())
      refuse("no column has values to learn from", "--category and --number take a column in");
    for (const std::vector<std::string>& names : options_->crosses) learn_cross(names, survey, limits);
    plan_.encoding = encoding_of(std::move(learnt_));
    return std::move(plan_);
  }

 private:
  [[noreturn]] void refuse(const std::string& cause, const std::string& hint = {}) const {
    throw Error({table_->path()}, {}, cause, hint);
  }

  /// Nothing for a column that a preset names and the file lacks.
  std::optional<std::size_t> place_of(const std::string& name) const {
    return options_->only_these_columns ? table_->find(name) : table_->places_of({name}).front();
  }

  std::map<std::size_t, ColumnKind> chosen_kinds() const {
    std::map<std::size_t, ColumnKind> kinds{{label_place_, ColumnKind::label}};
    for (const TableColumn& column : options_->columns) {
      if (std::ranges::count(table_->nested_columns(), column.name) > 0 &&
          column.kind == ColumnKind::left_out)
        continue;
      const auto place = place_of(column.name);
      if (place && kinds.emplace(*place, column.kind).first->second != column.kind) {
        refuse(fmt::format("column '{}' is given two kinds: {} and {}", column.name, to_string(kinds[*place]),
                           to_string(column.kind)));
      }
    }
    return kinds;
  }

  /// Takes the columns that may become features, in the order of their names, so that the file's order is of
  /// no account.
  void choose_columns() {
    const std::map<std::size_t, ColumnKind> kinds = chosen_kinds();
    std::multimap<std::string, std::size_t> by_name;
    for (std::size_t place = 0; place < plan_.columns.size(); ++place)
      by_name.emplace(name_key(plan_.columns[place].name), place);
    for (const auto& [key, place] : by_name) {
      TableColumn& column = plan_.columns[place];
      const std::optional<ColumnKind> kind =
          kinds.contains(place) ? std::optional(kinds.at(place)) : std::nullopt;
      if (!kind && (key.empty() || key.starts_with("unnamed:"))) {
        column.note = "it has no name";
      } else if (kind == ColumnKind::left_out || kind == ColumnKind::label ||
                 (!kind && options_->only_these_columns)) {
        column.note = kind ? "as asked" : "the preset does not use it";
      } else {
        table_->find(column.name);  // It refuses a name that two columns have.
        facts_.push_back({column.name, kind, time_style(place, kind)});
        ColumnStyle style{facts_.back().time};
        if (!style.time && kind != ColumnKind::category)
          style.unit = find_unit(*table_, place, kind.has_value());
        readers_.emplace_back(*table_, place, std::move(style));
      }
    }
  }

  std::optional<TimeStyle> time_style(std::size_t place, std::optional<ColumnKind> kind) const {
    if (!kind) return find_time_style(*table_, place, false);
    if (kind != ColumnKind::time) return std::nullopt;
    const bool has_numbers = std::ranges::any_of(table_->head(place), [](const std::string& cell) {
      return number_readings(cell).with_point.has_value();
    });
    return find_time_style(*table_, place, true).value_or(has_numbers ? TimeStyle::counter : TimeStyle::date);
  }

  /// Of several times, the latest is the likeliest to say when the row itself came about. A date of birth
  /// does not.
  std::optional<std::size_t> ordering_time() const {
    for (const TableColumn& column : options_->columns) {
      const auto place = column.kind == ColumnKind::time ? place_of(column.name) : std::nullopt;
      if (place) return std::ranges::find(readers_, *place, &ColumnReader::place) - readers_.begin();
    }
    std::optional<std::size_t> found;
    double latest = -HUGE_VAL;
    for (std::size_t index = 0; index < readers_.size(); ++index) {
      if (!facts_[index].time || has_word(facts_[index].name, " birth birthdate birthday born dob "))
        continue;
      const double time = typical_time(*table_, readers_[index]);
      if (time > latest) found = index;
      latest = std::max(latest, time);
    }
    return found;
  }

  void choose_order() {
    if (options_->split == TestSplit::last) {
      plan_.split = "the last rows";
    } else if (const auto index = options_->split == TestSplit::automatic ? ordering_time() : std::nullopt) {
      facts_[*index].orders_rows = true;
      plan_.order.time = readers_[*index];
      plan_.split = fmt::format("the latest rows by '{}'", facts_[*index].name);
    } else {
      choose_random_order();
    }
  }

  void choose_random_order() {
    plan_.order = {.seed = options_->seed};
    plan_.split = "random rows";
  }

  /// A time that turns out to be the same in all rows, such as the date of an export, orders nothing.
  TableSurvey survey_rows(const LabelReader& label, const OpenOptions& open) {
    TableSurvey survey = survey_table(*table_, readers_, label, plan_.order, *options_, open);
    const auto ordering = std::ranges::find(facts_, true, &ColumnFacts::orders_rows);
    if (ordering == facts_.end() || ordering->kind || !survey.is_tied) return survey;
    ordering->orders_rows = false;
    choose_random_order();
    survey = {};
    return survey_table(*table_, readers_, label, plan_.order, *options_, open);
  }

  void warn_of_doubts() {
    for (std::size_t index = 0; index < facts_.size(); ++index) {
      if (facts_[index].kind || facts_[index].time) continue;
      if (const std::string doubt = doubt_about(*table_, readers_[index]); !doubt.empty())
        plan_.warnings.push_back(fmt::format("column '{}' {}", facts_[index].name, doubt));
    }
  }

  void learn_columns(const TableSurvey& survey, const FeatureLimits& limits, const OpenOptions& open) {
    std::vector<ColumnDecision> decisions(facts_.size());
    const auto decide = [&](std::size_t index) {
      decisions[index] = decide_column(facts_[index], survey.sample[index], limits);
      return index;
    };
    // Each thread sorts a copy of a column, so their number bounds the memory.
    const int threads = std::min(open.threads > 0 ? open.threads : available_cores(), 8);
    for (const std::size_t index :
         (range(std::ssize(facts_)) | map("decide_column", decide))
             .open({.threads = threads, .chunk_size = 1, .on_wait = open.on_wait})) {
      plan_.columns[readers_[index].place()] = decisions[index].column;
      if (decisions[index].features.empty()) continue;
      first_features_[readers_[index].place()] = {learnt_.features.size(), index};
      for (Feature& feature : decisions[index].features)
        learnt_.features.emplace_back(std::move(feature)).sources = {learnt_.styles.size()};
      learnt_.columns.others.push_back(facts_[index].name);
      learnt_.styles.push_back(readers_[index].style());
    }
  }

  void learn_cross(const std::vector<std::string>& names, const TableSurvey& survey,
                   const FeatureLimits& limits) {
    Feature cross{Feature::Input::cross};
    std::vector<Value> values(survey.sample.front().size());
    for (const std::string& name : names) {
      const auto found = first_features_.find(table_->places_of({name}).front());
      if (found == first_features_.end())
        refuse(fmt::format("column '{}' cannot be crossed, since it is not an input of the model", name),
               "--category and --number take a column in");
      const auto [source, sampled] = found->second;
      const Feature& part = learnt_.features[source];
      cross.sources.push_back(source);
      for (std::size_t row = 0; row < values.size(); ++row)
        values[row] = part.crossed(values[row], part.part_of(survey.sample[sampled][row]));
    }
    plan_.columns.push_back({fmt::to_string(fmt::join(names, " x ")), ColumnKind::category,
                             learn_categories(cross, count_values(std::move(values)), limits)});
    learnt_.features.push_back(std::move(cross));
  }

  const TableFile* table_;
  const TableOptions* options_;
  std::size_t label_place_;
  // For each column that is sampled.
  std::vector<ColumnFacts> facts_;
  std::vector<ColumnReader> readers_;
  // By a column's place in the file: its first feature, and its place in the sample.
  std::map<std::size_t, std::pair<std::size_t, std::size_t>> first_features_;
  TableFeatures learnt_;
  TablePlan plan_;
};

}  // namespace

TablePlan plan_table(const TableFile& table, const LabelReader& label, const TableOptions& options,
                     const OpenOptions& open) {
  return TablePlanner(table, options).finish(label, open);
}

}  // namespace millstream::detail
