#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nettle/hmac.h>
#include <nettle/sha2.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <utility>

#include "remote/addresses.hpp"
#include "remote/aws.hpp"

// libcurl can sign too, but the releases that distributions have each treat paths and headers in another way.
namespace millstream::remote {
namespace {

using Digest = std::array<std::uint8_t, SHA256_DIGEST_SIZE>;

const std::uint8_t* octets(std::string_view text) {
  return reinterpret_cast<const std::uint8_t*>(text.data());
}

std::string in_hex(std::string_view bytes) {
  return fmt::format("{:02x}", fmt::join(octets(bytes), octets(bytes) + bytes.size(), ""));
}

std::string sha256_of(std::string_view text) {
  sha256_ctx state{};
  Digest digest{};
  sha256_init(&state);
  sha256_update(&state, text.size(), octets(text));
  sha256_digest(&state, digest.size(), digest.data());
  return {digest.begin(), digest.end()};
}

std::string hmac_of(std::string_view key, std::string_view text) {
  hmac_sha256_ctx state{};
  Digest digest{};
  hmac_sha256_set_key(&state, key.size(), octets(key));
  hmac_sha256_update(&state, text.size(), octets(text));
  hmac_sha256_digest(&state, digest.size(), digest.data());
  return {digest.begin(), digest.end()};
}

}  // namespace

std::vector<std::string> signed_headers(const std::string& url, const std::string& region,
                                        const Credentials& credentials) {
  const std::string now = fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(std::time(nullptr)));
  const std::string origin = origin_of(url);
  const std::string no_body = in_hex(sha256_of(""));
  std::vector<std::pair<std::string, std::string>> covered{
      {"host", origin.substr(origin.rfind('/') + 1)}, {"x-amz-content-sha256", no_body}, {"x-amz-date", now}};
  if (!credentials.token.empty()) covered.emplace_back("x-amz-security-token", credentials.token);

  std::vector<std::string> headers;
  std::string names;
  std::string lines;
  for (const auto& [name, value] : covered) {
    headers.push_back(fmt::format("{}: {}", name, value));
    names.append(names.empty() ? "" : ";").append(name);
    lines += fmt::format("{}:{}\n", name, value);
  }
  const std::string target = url.substr(url.find('/', url.find("://") + 3));
  const std::size_t mark = std::min(target.find('?'), target.size());
  const std::string request =
      fmt::format("GET\n{}\n{}\n{}\n{}\n{}", target.substr(0, mark),
                  target.substr(std::min(mark + 1, target.size())), lines, names, no_body);

  const std::string day = now.substr(0, 8);
  const std::string scope = fmt::format("{}/{}/s3/aws4_request", day, region);
  const std::string key =
      hmac_of(hmac_of(hmac_of(hmac_of("AWS4" + credentials.secret, day), region), "s3"), "aws4_request");
  const std::string signature =
      hmac_of(key, fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", now, scope, in_hex(sha256_of(request))));
  headers.push_back(
      fmt::format("Authorization: AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}",
                  credentials.key, scope, names, in_hex(signature)));
  return headers;
}

}  // namespace millstream::remote
