#include "records/npy_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <optional>

#include "millstream/pipeline/error.hpp"

namespace millstream::detail {
namespace {

template <class From, Element To>
void convert_values(const std::byte* from, std::size_t count, std::byte* to) {
  std::transform(reinterpret_cast<const From*>(from), reinterpret_cast<const From*>(from) + count,
                 reinterpret_cast<To*>(to), [](From value) { return static_cast<To>(value); });
}

/// One of NumPy's types, as it is read without and with NpyOptions::widen.
struct NpyCode {
  std::string_view code;
  NpyType kept;
  NpyType widened;
};

template <Element E, Element Wide = E>
constexpr NpyCode npy_code(std::string_view code) {
  const NpyType kept{sizeof(E), dtype_of<E>(), nullptr};
  if constexpr (std::same_as<E, Wide>) return {code, kept, kept};
  return {code, kept, {sizeof(E), dtype_of<Wide>(), convert_values<E, Wide>}};
}

constexpr std::array npy_codes{
    // NumPy takes any byte but 0 for true, and C++ only 1.
    NpyCode{"b1", {1, DType::boolean, convert_values<std::uint8_t, bool>}, {1, DType::uint8, nullptr}},
    npy_code<std::uint8_t>("u1"),
    npy_code<std::int8_t, std::int32_t>("i1"),
    npy_code<std::uint16_t, std::int32_t>("u2"),
    npy_code<std::int16_t, std::int32_t>("i2"),
    npy_code<std::uint32_t, std::int64_t>("u4"),
    npy_code<std::int32_t>("i4"),
    npy_code<std::int64_t>("i8"),
    npy_code<Float16, float>("f2"),
    npy_code<float>("f4"),
    npy_code<double>("f8")};

[[noreturn]] void refuse_type(std::string_view name) {
  throw Error(fmt::format("arrays of {} are not supported", name),
              "convert it with astype, to booleans, floats of up to 64 bits, or integers other than uint64");
}

NpyType type_named(std::string_view descr, bool widen) {
  const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  const auto* type = std::ranges::find(npy_codes, code, &NpyCode::code);
  if (type != npy_codes.end()) return widen ? type->widened : type->kept;
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> names{{{"u8", "uint64"},
                                                                                {"c", "complex numbers"},
                                                                                {"O", "Python objects"},
                                                                                {"U", "strings"},
                                                                                {"S", "byte strings"},
                                                                                {"M", "dates"},
                                                                                {"m", "durations"}}};
  for (const auto& [start, name] : names) {
    if (code.starts_with(start)) refuse_type(name);
  }
  refuse_type(fmt::format("'{:.20}'", descr));
}

/// Reads the little of Python that a header holds: {'descr': '<f4', 'fortran_order': False, 'shape': (3,), }
class Literal {
 public:
  explicit Literal(std::string_view text) : rest_(text) {}

  [[noreturn]] static void fail() { throw Error("the .npy header is damaged"); }

  bool take(std::string_view token) {
    skip_blanks();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail();
  }

  /// Calls `item` for each one between the brackets. A comma may follow the last.
  template <class Item>
  void list(std::string_view open, std::string_view close, const Item& item) {
    expect(open);
    while (!take(close)) {
      item();
      if (!take(",")) return expect(close);
    }
  }

  /// Printable ASCII only, since it may be quoted in a message.
  std::string_view string() {
    const std::string_view quote = take("\"") ? "\"" : "'";
    if (quote == "'") expect(quote);
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    if (!std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) fail();
    rest_.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  bool boolean() {
    if (take("True")) return true;
    expect("False");
    return false;
  }

  Shape shape() {
    Shape shape;
    list("(", ")", [&] {
      skip_blanks();
      const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), shape.emplace_back());
      if (error != std::errc() || shape.back() < 0) fail();
      rest_ = {end, rest_.end()};
      take("L");  // Python 2 wrote its long integers so.
    });
    return shape;
  }

 private:
  void skip_blanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  std::string_view rest_;
};

/// The dictionary follows the magic, a version of two bytes, and its own length in two bytes or four.
std::string_view dictionary_of(std::string_view start) {
  if (start.starts_with("PK"))
    throw Error("this is a .npz archive", "unzip it, and read the .npy files in it");
  if (!start.starts_with("\x93NUMPY")) throw Error("not a .npy file");
  const auto bytes_at = [start](std::size_t offset, std::size_t count) {
    if (offset + count > NpyHeader::largest) throw Error("the header is over the limit of 64 KiB");
    if (offset + count > start.size()) throw Error("the file ends inside its header");
    return start.substr(offset, count);
  };
  const int version = static_cast<std::uint8_t>(bytes_at(6, 2)[0]);
  if (version < 1 || version > 3) throw Error(fmt::format("version {} of .npy is not supported", version));
  const std::string_view field = bytes_at(8, version == 1 ? 2 : 4);
  std::uint32_t length = 0;
  std::memcpy(&length, field.data(), field.size());
  return bytes_at(8 + field.size(), length);
}

void check_npy_shape(const Shape& shape) {
  // Zeros are left out, so that no product of some of the extents overflows either.
  std::int64_t bytes = sizeof(double);
  for (const std::int64_t extent : shape) {
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes)) Literal::fail();
  }
}

}  // namespace

NpyHeader parse_npy_header(std::string_view start, bool widen) {
  const std::string_view dictionary = dictionary_of(start);
  std::optional<std::string_view> descr;
  std::optional<bool> fortran_order;
  std::optional<Shape> shape;
  Literal text(dictionary);
  text.list("{", "}", [&] {
    const std::string_view key = text.string();
    text.expect(":");
    if (key == "descr") {
      if (text.take("[")) refuse_type("records");
      descr = text.string();
    } else if (key == "fortran_order") {
      fortran_order = text.boolean();
    } else if (key == "shape") {
      shape = text.shape();
    } else {
      Literal::fail();
    }
  });
  if (!descr || !fortran_order.has_value() || !shape) Literal::fail();
  check_npy_shape(*shape);
  const auto long_axes = std::ranges::count_if(*shape, [](std::int64_t extent) { return extent > 1; });
  return {.type = type_named(*descr, widen),
          .big_endian = descr->starts_with('>'),
          .fortran_order = *fortran_order && long_axes > 1,
          .shape = *shape,
          .size = static_cast<std::size_t>(dictionary.end() - start.begin())};
}

std::string npy_header_for(const Tensor& tensor) {
  const auto* type =
      std::ranges::find(npy_codes, tensor.dtype(), [](const NpyCode& code) { return code.kept.dtype; });
  require(type != npy_codes.end(), "save_npy: NumPy has no bfloat16; convert the values to float32 first");
  const std::string shape = to_string(tensor.shape());
  std::string dictionary = fmt::format(
      "{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", type->kept.size == 1 ? '|' : '<',
      type->code, shape.substr(1, shape.size() - 2), tensor.shape().size() == 1 ? "," : "");
  // Ten bytes precede the dictionary, which is padded so that the values start at a multiple of 64.
  dictionary.append(63 - (10 + dictionary.size()) % 64, ' ').push_back('\n');

  std::string header = "\x93NUMPY";
  header += {1, 0, static_cast<char>(dictionary.size() % 256), static_cast<char>(dictionary.size() / 256)};
  return header + dictionary;
}

}  // namespace millstream::detail
