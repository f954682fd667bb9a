#include "millstream/pipeline/detail/urls.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace millstream::detail {
namespace {

constexpr std::string_view url_blanks = " \t\r\n";

/// Where the slashes after the first URL's scheme end, or npos. A path type may have made one of the two.
std::size_t after_scheme(std::string_view text) {
  for (std::size_t at = text.find(":/"); at != std::string_view::npos; at = text.find(":/", at + 1)) {
    if (text.substr(at).starts_with("://")) return at + 3;
    if (text.substr(0, at).ends_with("http") || text.substr(0, at).ends_with("https")) return at + 2;
  }
  return std::string_view::npos;
}

/// The length of the user and the password in what follows a "://", or 0.
std::size_t user_length(std::string_view rest) {
  const std::string_view word = rest.substr(0, rest.find_first_of(url_blanks));
  const std::string_view authority = word.substr(0, word.find_first_of("/?"));
  if (const std::size_t at = authority.rfind('@'); at != std::string_view::npos) return at;
  // A colon that starts no port is that of a password with a slash in it, as AWS's secrets have.
  const std::size_t colon = authority.rfind(':');
  if (colon == std::string_view::npos ||
      authority.find_first_not_of("0123456789", colon + 1) == std::string_view::npos)
    return 0;
  return word.find('@') == std::string_view::npos ? 0 : word.find('@');
}

/// Where the query ends in what follows a question mark in a message.
std::size_t query_length(std::string_view rest) {
  const auto end_of_word = [rest](std::size_t from) {
    return std::min(rest.find_first_of(url_blanks, from), rest.size());
  };
  std::size_t end = end_of_word(0);
  // A value may hold a space that nobody has encoded.
  while (end > 0 && end < rest.size() && rest[end - 1] != ':' && rest.find('&', end) < rest.find("://", end))
    end = end_of_word(rest.find('&', end));
  return rest.substr(0, end).find_last_not_of(":,'\")") + 1;
}

}  // namespace

bool is_web(std::string_view path) { return path.starts_with("http://") || path.starts_with("https://"); }

bool is_remote(std::string_view path) {
  return is_web(path) || path.starts_with("s3://") || path.starts_with("hf://");
}

std::string without_secrets(std::string_view text) {
  std::string shown;
  const auto keep = [&](std::size_t count) {
    shown += text.substr(0, count);
    text.remove_prefix(count);
  };
  const auto hide = [&](std::size_t count) {
    if (count > 0) shown += left_out;
    text.remove_prefix(count);
  };
  for (std::size_t host = 0; (host = after_scheme(text)) != std::string_view::npos;) {
    keep(host);
    const bool has_wildcards = shown.ends_with("s3://") || shown.ends_with("hf://");
    hide(user_length(text));
    const std::size_t mark = text.find('?');
    if (has_wildcards || mark >= after_scheme(text)) continue;
    keep(mark + 1);
    hide(query_length(text));
  }
  return shown.append(text);
}

std::string_view without_query(std::string_view path) {
  return is_web(path) ? path.substr(0, path.find('?')) : path;
}

std::string file_name(std::string_view path) {
  const std::string_view plain = without_query(path);
  const std::string_view name = plain.substr(plain.rfind('/') + 1);
  return is_web(path) ? percent_decoded(name) : std::string(name);
}

std::string path_in(std::string_view folder, std::string_view name) {
  const std::string_view plain = without_query(folder);
  std::string path(plain);
  if (!path.empty() && !path.ends_with('/')) path += '/';
  if (!is_web(folder)) return path.append(name);
  return path.append(percent_encoded(name, "/")).append(folder.substr(plain.size()));
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char c : text) {
    const bool is_plain = ((c | ' ') >= 'a' && (c | ' ') <= 'z') || (c >= '0' && c <= '9') || c == '-' ||
                          c == '.' || c == '_' || c == '~' || kept.find(c) != std::string_view::npos;
    encoded += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return encoded;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool is_code =
        text.size() >= 3 && text.front() == '%' &&
        std::from_chars(text.begin() + 1, text.begin() + 3, byte, 16).ptr == text.begin() + 3;
    decoded += is_code ? static_cast<char>(byte) : text.front();
    text.remove_prefix(is_code ? 3 : 1);
  }
  return decoded;
}

}  // namespace millstream::detail
