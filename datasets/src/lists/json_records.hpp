#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "millstream/readers/detail/line_reader.hpp"

namespace millstream::detail {

/// Cuts the objects out of a JSON array or an object's "data_list", or the members out of an object. Unlike a
/// parser, it holds only one at a time, can stop after each, and knows its line.
class JsonRecords {
 public:
  /// Each member comes as an object that has only that one.
  enum class Cut : bool { objects, members };

  JsonRecords(LineReader text, Cut cut) : text_(std::move(text)), cut_(cut) {}

  /// Valid until the next call.
  std::optional<std::string_view> next();
  /// Of the start of the record last returned.
  Origin origin() const { return {text_.origin().file, record_line_}; }

 private:
  /// Whether `c` ends a record.
  bool take(char c);
  bool take_for_object(char c);
  bool take_for_member(char c);
  void keep(char c);
  void follow_nesting(char c);
  void take_in_string(char c);
  void take_between_values(char c);
  [[noreturn]] void fail(const char* cause) const;

  LineReader text_;
  Cut cut_;
  std::string_view block_;
  std::string record_;
  std::string key_;             // The start of the last string.
  std::size_t depth_ = 0;       // Of brackets and braces.
  std::size_t list_depth_ = 0;  // That of the array of records, while inside it.
  std::uint64_t line_ = 1;
  std::uint64_t record_line_ = 0;
  char previous_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace millstream::detail
