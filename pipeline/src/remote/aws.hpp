#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace millstream::remote {

struct Credentials {
  std::string key;
  std::string secret;
  /// Only temporary credentials have one.
  std::string token;
};

/// What the AWS_* variables and the profile say.
struct AwsSettings {
  /// Empty for AWS itself.
  std::string endpoint;
  std::string region;
  std::string certificates;
  /// Whether a bucket's name goes in the host's, and not in the path.
  bool buckets_are_hosts = false;
  /// Without them, requests are not signed.
  std::optional<Credentials> credentials;
};

/// The files are read again after a second, and a `credential_process` is run again before its answer
/// expires. Failures are RunFaults.
AwsSettings aws_settings(const std::stop_token& stop);

struct ExpiringCredentials {
  Credentials credentials;
  std::chrono::system_clock::time_point expiry = std::chrono::system_clock::time_point::max();
};

/// Runs a profile's `credential_process`.
ExpiringCredentials credentials_from(const std::string& command, const std::stop_token& stop);

/// The headers that sign a GET from S3, by Signature Version 4. The URL's path and query must be
/// percent-encoded, and its parameters sorted.
std::vector<std::string> signed_headers(const std::string& url, const std::string& region,
                                        const Credentials& credentials);

}  // namespace millstream::remote
