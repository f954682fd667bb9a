#include "lists/json_records.hpp"

#include <utility>

namespace millstream::detail {

std::optional<std::string_view> JsonRecords::next() {
  record_.clear();
  while (true) {
    if (block_.empty()) block_ = text_.next_block();
    if (block_.empty()) break;
    const char c = block_.front();
    block_.remove_prefix(1);
    if (take(c)) return record_;
  }
  if (depth_ > 0) fail("the JSON ends before its brackets are closed");
  return std::nullopt;
}

bool JsonRecords::take(char c) {
  if (c == '\r' || (c == '\n' && previous_ != '\r')) ++line_;
  previous_ = c;
  return cut_ == Cut::objects ? take_for_object(c) : take_for_member(c);
}

bool JsonRecords::take_for_object(char c) {
  if (!in_string_ && record_.empty()) take_between_values(c);
  const bool in_record = list_depth_ > 0 && (depth_ > list_depth_ || c == '{');
  if (in_record) keep(c);
  follow_nesting(c);
  if (depth_ < list_depth_) list_depth_ = 0;
  return in_record && depth_ == list_depth_;
}

bool JsonRecords::take_for_member(char c) {
  if (depth_ == 0) take_between_values(c);
  const bool ends = !in_string_ && depth_ == 1 && (c == ',' || c == '}');
  const bool blank = std::string_view(" \t\r\n").find(c) != std::string_view::npos;
  if (record_.empty() && depth_ > 0 && !ends && !blank) {
    record_line_ = line_;
    keep('{');
  }
  if (!record_.empty()) keep(ends ? '}' : c);
  follow_nesting(c);
  return ends && !record_.empty();
}

void JsonRecords::keep(char c) {
  record_ += c;
  if (record_.size() > LineReader::longest_line) fail("the record is over the limit of 16 MiB");
}

void JsonRecords::follow_nesting(char c) {
  if (in_string_) {
    take_in_string(c);
  } else if (c == '"') {
    in_string_ = true;
    key_.clear();
  } else if (c == '{' || c == '[') {
    ++depth_;
  } else if (c == '}' || c == ']') {
    --depth_;
  }
}

void JsonRecords::take_in_string(char c) {
  in_string_ = escaped_ || c != '"';
  escaped_ = !escaped_ && c == '\\';
  if (in_string_ && key_.size() < 16) key_ += c;
}

void JsonRecords::take_between_values(char c) {
  const auto is_one_of = [c](std::string_view set) { return set.find(c) != std::string_view::npos; };
  if (is_one_of(" \t\r\n")) return;
  if (list_depth_ > 0) {
    if (!is_one_of("{,]")) fail("expected a record in braces");
    record_line_ = line_;
  } else if (cut_ == Cut::objects && c == '[' && (depth_ == 0 || (depth_ == 1 && key_ == "data_list"))) {
    list_depth_ = depth_ + 1;
  } else if (depth_ == 0 && !is_one_of("{\uFEFF")) {
    fail("there is text outside the JSON's brackets");
  }
}

void JsonRecords::fail(const char* cause) const { throw Error({text_.origin().file, line_}, {}, cause); }

}  // namespace millstream::detail
