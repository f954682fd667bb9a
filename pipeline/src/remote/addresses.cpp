#include "remote/addresses.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "millstream/pipeline/detail/urls.hpp"
#include "remote/settings.hpp"

namespace millstream::remote {
namespace {

using detail::percent_encoded;

/// Removes the text up to the next slash, and that slash.
std::string_view take_part(std::string_view& rest) {
  const std::string_view part = rest.substr(0, rest.find('/'));
  rest.remove_prefix(std::min(part.size() + 1, rest.size()));
  return part;
}

/// Such a name cannot change the meaning of a URL that it is written into.
bool is_plain_name(std::string_view name) {
  return !name.empty() && !name.starts_with('.') && percent_encoded(name) == name;
}

std::string_view without_last_slashes(std::string_view url) {
  return url.substr(0, url.find_last_not_of('/') + 1);
}

std::string_view hub_at(std::string_view endpoint) {
  return endpoint.empty() ? "https://huggingface.co" : without_last_slashes(endpoint);
}

}  // namespace

std::string origin_of(std::string_view url) {
  const std::size_t start = std::min(url.find("://") + 3, url.size());
  const std::string_view authority = url.substr(start, url.find_first_of("/?#", start) - start);
  return in_small_letters(url.substr(0, start)) +
         in_small_letters(authority.substr(authority.rfind('@') + 1));
}

std::string web_url(const std::string& path) {
  if (path.ends_with(fmt::format("?{}", detail::left_out)) ||
      path.find(fmt::format("://{}@", detail::left_out)) != std::string::npos)
    throw RunFault({path}, {}, "the URL's query or password was not stored", "give the whole URL again");
  return percent_encoded(path, "%:/?#[]@!$&'()*+,;=");
}

S3Path::S3Path(const std::string& path) {
  std::string_view rest = std::string_view(path).substr(std::string_view("s3://").size());
  bucket = take_part(rest);
  key = rest;
  if (!is_plain_name(bucket))
    throw RunFault({path}, {}, "the path does not start with a bucket's name", "write s3://BUCKET/KEY");
}

std::string S3Path::bucket_url(std::string_view endpoint, std::string_view region, bool as_host) const {
  if (!is_plain_name(region)) throw RunFault(fmt::format("'{}' is not the name of a region", region));
  std::string url(without_last_slashes(endpoint));
  if (url.empty()) url = "https://s3.amazonaws.com";
  // That host only redirects to a new bucket of another region, and no signature follows a redirect.
  if (url.ends_with("://s3.amazonaws.com")) {
    url = fmt::format("{}://s3.{}.amazonaws.com{}", url.substr(0, url.find(':')), region,
                      region.starts_with("cn-") ? ".cn" : "");
  }
  // Certificates cover one more label of the host's name, so not a bucket with a dot.
  if (as_host && bucket.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos)
    return url.insert(url.find("://") + 3, bucket + '.');
  return fmt::format("{}/{}", url, bucket);
}

HubPath::HubPath(const std::string& path) {
  std::string_view rest = std::string_view(path).substr(std::string_view("hf://").size());
  const std::string_view kind = take_part(rest);
  const std::string_view owner = take_part(rest);
  std::string_view name = take_part(rest);
  if (const std::size_t at = name.find('@'); at != std::string_view::npos) {
    revision = detail::percent_decoded(name.substr(at + 1));
    name = name.substr(0, at);
    // Hugging Face's own library lets the slashes of these revisions go unencoded.
    if (revision == "refs" && (rest.starts_with("convert/") || rest.starts_with("pr/"))) {
      const std::string_view group = take_part(rest);
      revision = fmt::format("refs/{}/{}", group, take_part(rest));
    }
  }
  if (kind != "datasets" || !is_plain_name(owner) || !is_plain_name(name) || revision.empty())
    throw RunFault({path}, {}, "the path does not start with a data set's name",
                   "write hf://datasets/OWNER/NAME/FILE, or NAME@REVISION for another revision than main");
  repository = fmt::format("{}/{}", owner, name);
  file = rest;
}

std::string HubPath::file_url(std::string_view endpoint) const {
  return fmt::format("{}/datasets/{}/resolve/{}/{}", hub_at(endpoint), repository, percent_encoded(revision),
                     percent_encoded(file, "/"));
}

std::string HubPath::listing_url(std::string_view endpoint) const {
  return fmt::format("{}/api/datasets/{}/tree/{}{}{}", hub_at(endpoint), repository,
                     percent_encoded(revision), file.empty() ? "" : "/",
                     percent_encoded(without_last_slashes(file)));
}

}  // namespace millstream::remote
