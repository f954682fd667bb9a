#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "lists/cursor.hpp"
#include "lists/field_names.hpp"
#include "lists/json_records.hpp"
#include "lists/line_syntax.hpp"
#include "millstream/readers/detail/text.hpp"

namespace millstream::detail {
namespace {

using JsonValue = nlohmann::json;

std::string_view from_first_token(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
}

const JsonValue* find_member(const JsonValue& record, bool (*has_name)(std::string_view), const char* what) {
  auto found = record.end();
  for (auto member = record.begin(); member != record.end(); ++member) {
    if (!has_name(member.key())) continue;
    if (found != record.end()) {
      throw Error(fmt::format("both '{}' and '{}' could be the {}", found.key(), member.key(), what),
                  "rename one of them");
    }
    found = member;
  }
  return found == record.end() ? nullptr : &*found;
}

/// MMOCR keeps the label in the record's only instance.
const JsonValue* find_label(const JsonValue& record) {
  const auto instances = record.find("instances");
  if (instances == record.end()) return find_member(record, names_the_label, "label");
  if (!instances->is_array() || instances->empty() || !instances->front().is_object()) return nullptr;
  if (instances->size() > 1)
    throw Error("the image has several instances, as for training a detector",
                "crop each, and list the crops");
  return find_member(instances->front(), names_the_label, "label");
}

std::string label_text(const JsonValue& label) {
  if (label.is_null()) return {};
  // Only a whole number is sure to be spelt as it was written.
  if (label.is_number_unsigned()) return label.dump();
  if (!label.is_string()) throw Error("the label is not a string", "put it in quotes");
  const auto& text = label.get_ref<const std::string&>();
  if (text.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos)
    throw Error("the label holds a line break or a NUL");
  return text;
}

/// Entries from records, however those are cut out of the file.
class JsonList : public ListCursor {
 public:
  explicit JsonList(const LabelListOptions& options)
      : needs_labels_(options.unlabelled != Unlabelled::keep_all) {}

  ListEntry entry() override {
    check_list_text(record_text());
    const JsonValue record = JsonValue::parse(record_text(), nullptr, false);
    if (!record.is_object()) {
      throw Error("the record is not a valid JSON object",
                  R"(write one on each line, or all in an array: {"filename": "a.png", "text": "label"})");
    }
    const JsonValue* path = find_member(record, names_the_path, "image");
    path_ = path != nullptr && path->is_string() ? trim(path->get_ref<const std::string&>()) : "";
    if (path_.empty()) throw Error("the record has no image path", "give it the key filename or img_path");

    const JsonValue* label = find_label(record);
    if (label == nullptr && needs_labels_)
      throw Error("the record has no label", "give it the key text or label");
    label_ = label != nullptr ? label_text(*label) : "";
    return {path_, trim(label_)};
  }

 private:
  virtual std::string_view record_text() const = 0;

  bool needs_labels_;
  std::string path_;
  std::string label_;
};

class JsonLinesList final : public JsonList {
 public:
  JsonLinesList(LineReader lines, const LabelListOptions& options)
      : JsonList(options), lines_(std::move(lines)) {}

  bool advance() override {
    while (const auto line = lines_.next()) {
      line_ = trim(without_byte_order_mark(*line));
      if (!line_.empty()) return true;
    }
    return false;
  }
  Origin origin() const override { return lines_.origin(); }

 private:
  std::string_view record_text() const override { return line_; }

  LineReader lines_;
  std::string_view line_;
};

/// docTR's form: one object, with each image's name as a key and its label as the value.
class JsonMapList final : public ListCursor {
 public:
  explicit JsonMapList(LineReader text) : members_(std::move(text), JsonRecords::Cut::members) {}

  bool advance() override {
    member_ = members_.next().value_or("");
    return !member_.empty();
  }

  ListEntry entry() override {
    check_list_text(member_);
    const JsonValue member = JsonValue::parse(member_, nullptr, false);
    if (!member.is_object()) throw Error("the entry is not valid JSON", R"(write each as "a.png": "label",)");
    path_ = trim(member.begin().key());
    if (path_.empty()) throw Error("the entry has no image path");
    label_ = label_text(member.front());
    return {path_, trim(label_)};
  }

  Origin origin() const override { return members_.origin(); }

 private:
  JsonRecords members_;
  std::string_view member_;
  std::string path_;
  std::string label_;
};

bool first_key_is_an_image(std::string_view head) {
  if (!head.starts_with('{')) return false;
  head = from_first_token(head.substr(1));
  const std::string_view key = head.substr(0, head.find('"', 1));
  return key.starts_with('"') && image_name_end(key, key.rfind('.')) == key.size();
}

class JsonArrayList final : public JsonList {
 public:
  JsonArrayList(LineReader text, const LabelListOptions& options)
      : JsonList(options), records_(std::move(text), JsonRecords::Cut::objects) {}

  bool advance() override {
    record_ = records_.next().value_or("");
    return !record_.empty();
  }
  Origin origin() const override { return records_.origin(); }

 private:
  std::string_view record_text() const override { return record_; }

  JsonRecords records_;
  std::string_view record_;
};

}  // namespace

// The second token counts too, since a file's name may start with a bracket.
bool starts_like_json(std::string_view head) {
  head = from_first_token(without_byte_order_mark(head));
  // JSON with a comment or a Markdown fence before it should get JSON's errors.
  while (head.starts_with("//") || head.starts_with('#') || head.starts_with('`'))
    head = from_first_token(head.substr(std::min(head.find('\n'), head.size())));
  if (head.empty()) return false;
  const std::string_view next = from_first_token(head.substr(1));
  if (head.starts_with('{')) return next.starts_with('"') || next.starts_with('\'') || next.starts_with('}');
  return head.starts_with('[') && (next.starts_with('{') || next.starts_with(']'));
}

std::unique_ptr<ListCursor> open_json_list(LineReader lines, const LabelListOptions& options) {
  const std::string_view head = from_first_token(without_byte_order_mark(lines.peek(list_head_size)));
  if (first_key_is_an_image(head)) return std::make_unique<JsonMapList>(std::move(lines));
  const std::size_t key = head.find(R"("data_list")");
  const bool has_list =
      key != std::string_view::npos && from_first_token(head.substr(key + 11)).starts_with(':');
  if (head.starts_with('[') || has_list) return std::make_unique<JsonArrayList>(std::move(lines), options);
  return std::make_unique<JsonLinesList>(std::move(lines), options);
}

}  // namespace millstream::detail
