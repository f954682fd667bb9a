#include "shards/json_members.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "millstream/pipeline/error.hpp"

namespace millstream::detail {
namespace {

/// Writes the values as they are parsed. Building them first would recurse without a limit.
class JsonWriter {
 public:
  using Value = nlohmann::json;

  bool null() { return add("null"); }
  bool boolean(bool value) { return add(value ? "true" : "false"); }
  bool number_integer(std::int64_t value) { return add(std::to_string(value)); }
  bool number_unsigned(std::uint64_t value) { return add(std::to_string(value)); }
  bool number_float(double value, const std::string& /*text*/) {
    if (std::isinf(value)) return add(value < 0 ? "-Infinity" : "Infinity");
    return add(std::isnan(value) ? "NaN" : Value(value).dump());
  }
  bool string(const std::string& value) { return add(Value(value).dump()); }
  static bool binary(const Value::binary_t& /*value*/) { return false; }
  bool key(const std::string& name) { return add(Value(name).dump() + ':'); }
  bool start_object(std::size_t /*size*/) { return add("{") && ++depth_ <= 100; }
  bool start_array(std::size_t /*size*/) { return add("[") && ++depth_ <= 100; }
  bool end_object() { return end('}'); }
  bool end_array() { return end(']'); }
  [[noreturn]] static bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                                       const Value::exception& /*error*/) {
    throw Error("not MessagePack, or a map's key is not text");
  }

  std::string text;

 private:
  bool add(std::string_view value) {
    if (!text.empty() && text.back() != '{' && text.back() != '[' && text.back() != ':') text += ',';
    text += value;
    return true;
  }

  bool end(char bracket) {
    text += bracket;
    --depth_;
    return true;
  }

  int depth_ = 0;
};

}  // namespace

void check_json(std::string_view text) {
  if (nlohmann::json::accept(text)) return;
  std::string plain(text);
  for (const std::string_view word : {"NaN", "Infinity"}) {
    for (std::size_t at = 0; (at = plain.find(word, at)) != std::string::npos;)
      plain.replace(at, word.size(), word.size(), '1');
  }
  if (!nlohmann::json::accept(plain)) throw Error("not valid JSON");
}

std::optional<std::string> json_of_msgpack(std::string_view bytes) try {
  JsonWriter writer;
  if (!nlohmann::json::sax_parse(bytes, &writer, nlohmann::json::input_format_t::msgpack))
    return std::nullopt;
  return std::move(writer.text);
} catch (const nlohmann::json::type_error&) {
  throw Error("a string in it is not UTF-8");
}

}  // namespace millstream::detail
