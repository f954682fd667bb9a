#include "together.hpp"

#include <nlohmann/json.hpp>

namespace millstream::detail {
namespace {

/// As CBOR, since a file's name need not be UTF-8.
std::string packed(const std::exception_ptr& failure) {
  const auto pack = [](const Error& error) {
    std::string bytes;
    nlohmann::json::to_cbor({error.file(), error.line(), error.stage(), error.cause(), error.hint()}, bytes);
    return bytes;
  };
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    return pack(error);
  } catch (const std::exception& error) {
    return pack(Error(error.what()));
  }
}

}  // namespace

void share_failure(const Ranks& ranks, const std::exception_ptr& failure) {
  if (!ranks.any(failure != nullptr)) return;
  const std::vector<std::string> failures = ranks.gather(failure ? packed(failure) : "");
  int rank = 0;
  while (failures.at(rank).empty()) ++rank;
  const auto parts = nlohmann::json::from_cbor(failures[rank]);
  const std::string file = parts[0];
  throw RankFailure(rank, Error({file, parts[1]}, parts[2], parts[3], parts[4]));
}

}  // namespace millstream::detail
