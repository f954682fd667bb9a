#pragma once

#include <string>
#include <string_view>

// The URL that each kind of path stands for. A path that is not of its scheme's form is a RunFault.
namespace millstream::remote {

/// The scheme, host and port of a URL, in small letters.
std::string origin_of(std::string_view url);

/// Encodes the characters that no URL may hold, such as spaces, and leaves all else as it is.
std::string web_url(const std::string& path);

/// s3://bucket/key
struct S3Path {
  explicit S3Path(const std::string& path);

  /// The bucket's URL, with no slash at its end. With no `endpoint`, it is one of AWS's.
  std::string bucket_url(std::string_view endpoint, std::string_view region, bool as_host) const;

  std::string bucket;
  std::string key;
};

/// hf://datasets/owner/name[@revision]/file
struct HubPath {
  explicit HubPath(const std::string& path);

  // With no `endpoint`, these are Hugging Face's own.
  std::string file_url(std::string_view endpoint) const;
  std::string listing_url(std::string_view endpoint) const;

  std::string repository;
  std::string revision = "main";
  std::string file;
};

}  // namespace millstream::remote
