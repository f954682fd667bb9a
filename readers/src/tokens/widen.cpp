#include "tokens/widen.hpp"

#include <cstring>

#include "millstream/readers/tokens.hpp"

namespace millstream {
namespace {

using Widener = void (*)(const char* stored, std::span<std::int64_t> ids);

template <class Stored>
void widen_from(const char* __restrict stored, std::span<std::int64_t> ids) {
  for (std::size_t i = 0; i < ids.size(); ++i) {
    Stored id;
    std::memcpy(&id, stored + i * sizeof id, sizeof id);
    ids[i] = id;
  }
}

template <class... Stored>
Widener widener_among(DType dtype) {
  Widener found = nullptr;
  ((found = dtype == dtype_of<Stored>() ? widen_from<Stored> : found), ...);
  return found;
}

Widener widener_for(DType dtype) {
  return widener_among<std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t>(
      dtype);
}

}  // namespace

bool detail::is_token_type(DType dtype) { return widener_for(dtype) != nullptr; }

void detail::widen_tokens(const void* stored, DType dtype, std::span<std::int64_t> ids) {
  const Widener widen = widener_for(dtype);
  require(widen != nullptr, "tokens must be uint8, or integers of 16 bits or more");
  widen(static_cast<const char*>(stored), ids);
}

std::vector<std::int64_t> Tokens::ids() const {
  std::vector<std::int64_t> ids(size());
  detail::widen_tokens(stored_.data(), dtype_, ids);
  return ids;
}

void columns(const Tokens& tokens, Columns& out, std::string_view name) {
  out.dense<std::int64_t>(name, {static_cast<std::int64_t>(tokens.size())}, [&](std::span<std::int64_t> ids) {
    detail::widen_tokens(tokens.stored_.data(), tokens.dtype_, ids);
  });
}

}  // namespace millstream
