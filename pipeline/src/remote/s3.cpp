#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <pugixml.hpp>
#include <utility>

#include "millstream/pipeline/detail/urls.hpp"
#include "remote/addresses.hpp"
#include "remote/aws.hpp"
#include "remote/per_process.hpp"
#include "remote/service.hpp"

namespace millstream::remote {
namespace {

using detail::percent_encoded;

/// The regions that servers have named, by endpoint and bucket.
class Regions {
 public:
  std::string of(const std::string& bucket, const std::string& fallback) {
    const std::scoped_lock lock(mutex_);
    const auto found = regions_.find(bucket);
    return found != regions_.end() ? found->second : fallback;
  }

  void note(const std::string& bucket, std::string region) {
    const std::scoped_lock lock(mutex_);
    regions_[bucket] = std::move(region);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::string> regions_;
};

Request s3_request(const S3Path& path, const std::string& target, const std::stop_token& stop) {
  const AwsSettings settings = aws_settings(stop);
  const std::string bucket = fmt::format("{} {}", settings.endpoint, path.bucket);
  const std::string region = of_this_process<Regions>().of(bucket, settings.region);
  Request request{.url = path.bucket_url(settings.endpoint, region, settings.buckets_are_hosts) + target,
                  .certificates = settings.certificates};
  if (settings.credentials) request.credentials = signed_headers(request.url, region, *settings.credentials);

  // Of the body, only the code is shown, since the rest may repeat the request.
  request.explain = [bucket, region, is_signed = settings.credentials.has_value()](
                        const Exchange& reply, const std::string& body, Refusal& refusal) {
    pugi::xml_document document;
    document.load_buffer(body.data(), body.size());
    const pugi::xml_node error = document.child("Error");
    refusal.code = error.child_value("Code");
    if (refusal.code == "NoSuchBucket") refusal.is_absence = false;
    if (refusal.code == "RequestTimeout") refusal.is_passing = true;
    if (refusal.status == 403 && !is_signed)
      refusal.hint =
          "the request was not signed: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE";

    std::string named = reply.header("x-amz-bucket-region");
    if (named.empty()) named = error.child_value("Region");
    if (named.empty() || named == region || refusal.status == 404) return;
    of_this_process<Regions>().note(bucket, std::move(named));
    refusal.is_passing = true;
  };
  return request;
}

/// S3 writes a space as a plus, and a plus as %2B.
std::string decoded_key(std::string key) {
  std::ranges::replace(key, '+', ' ');
  return detail::percent_decoded(key);
}

FolderPage page_from(const std::string& folder, const std::string& prefix, const std::string& body) {
  pugi::xml_document document;
  const bool is_xml =
      document.load_buffer(body.data(), body.size(), pugi::parse_default | pugi::parse_ws_pcdata_single);
  const pugi::xml_node result = document.child("ListBucketResult");
  const bool goes_on = result.child("IsTruncated").text().as_bool();
  FolderPage page{.next = goes_on ? result.child_value("NextContinuationToken") : ""};
  if (!is_xml || result.empty() || (goes_on && page.next.empty()))
    throw RunFault({folder}, {}, "the server's reply is not a listing of S3's", "check the endpoint's URL");

  const bool is_encoded = std::string_view(result.child_value("EncodingType")) == "url";
  for (const auto& [entries, name] : {std::pair("Contents", "Key"), std::pair("CommonPrefixes", "Prefix")}) {
    for (const pugi::xml_node entry : result.children(entries)) {
      const std::string key = is_encoded ? decoded_key(entry.child_value(name)) : entry.child_value(name);
      if (!key.starts_with(prefix))
        throw RunFault({folder}, {}, "the server lists a key from outside the folder");
      page.names.push_back(key.substr(prefix.size()));
    }
  }
  return page;
}

FolderPage list_keys(const std::string& folder, const std::string& from, int most,
                     const std::stop_token& stop) {
  const S3Path path(folder);
  // Encoded keys can hold what XML cannot.
  const std::string target =
      fmt::format("/?{}delimiter=%2F&encoding-type=url&list-type=2&max-keys={}&prefix={}",
                  from.empty() ? "" : fmt::format("continuation-token={}&", percent_encoded(from)), most,
                  percent_encoded(path.key));
  const std::optional<Page> reply = fetch_page(
      {folder, [&](const std::stop_token& ended) { return s3_request(path, target, ended); }}, stop);
  if (!reply)
    throw RunFault({folder}, {}, "the server answered 404", "check the bucket's name and the endpoint's URL");
  return page_from(folder, path.key, reply->body);
}

class S3 final : public Service {
 public:
  FolderPage list(const std::string& folder, const std::string& from, const std::stop_token& stop) override {
    return list_keys(folder, from, 1000, stop);
  }

 private:
  std::optional<Resource> file_at(const std::string& path) override {
    const S3Path parts(path);
    if (parts.key.empty() || parts.key.ends_with('/')) return std::nullopt;
    return Resource{path, [parts](const std::stop_token& stop) {
                      return s3_request(parts, '/' + percent_encoded(parts.key, "/"), stop);
                    }};
  }

  bool is_folder(const std::string& path, const std::stop_token& stop) override {
    const FolderPage page = list_keys(path.ends_with('/') ? path : path + '/', {}, 1, stop);
    return !page.names.empty() || !page.next.empty() || S3Path(path).key.empty();
  }
};

}  // namespace

std::unique_ptr<Service> s3_service() { return std::make_unique<S3>(); }

}  // namespace millstream::remote
