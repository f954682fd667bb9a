#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "millstream/pipeline/detail/urls.hpp"
#include "remote/aws.hpp"
#include "remote/per_process.hpp"
#include "remote/settings.hpp"

namespace millstream::remote {
namespace {

/// A setting that is indented below "s3 =" is called "s3.<name>".
using Section = std::map<std::string, std::string>;
using Sections = std::map<std::string, Section>;

/// `profile  "my name"` and `profile my name` are the same section.
std::string section_name(std::string_view heading) {
  std::string name(trimmed(heading));
  std::erase(name, '"');
  name.erase(std::ranges::unique(name, [](char a, char b) { return a == ' ' && b == ' '; }).begin(),
             name.end());
  return name;
}

/// A file that is missing has no sections.
Sections sections_in(std::string path) {
  if (path.starts_with("~/")) path.replace(0, 1, variable({"HOME"}));
  Sections sections;
  std::string section;
  std::string group;
  std::size_t group_indent = 0;
  std::ifstream file(path);
  for (std::string text; std::getline(file, text);) {
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    const std::string_view line = trimmed(text);
    const std::size_t equals = line.find('=');
    if (line.starts_with('[')) {
      section = section_name(line.substr(1, line.find(']') - 1));
      sections.try_emplace(section);
      group.clear();
    } else if (equals != std::string_view::npos && !line.starts_with('#') && !line.starts_with(';')) {
      const std::size_t indent = text.find_first_not_of(" \t");
      if (indent <= group_indent) group.clear();
      const std::string name = group + in_small_letters(trimmed(line.substr(0, equals)));
      sections[section][name] = trimmed(line.substr(equals + 1));
      if (!group.empty() || !sections[section][name].empty()) continue;
      group = name + '.';
      group_indent = indent;
    }
  }
  return sections;
}

struct ProfilePlace {
  static ProfilePlace from_environment() {
    const std::string folder = variable({"HOME"}) + "/.aws/";
    return {variable({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"}, "default"),
            variable({"AWS_CONFIG_FILE"}, folder + "config"),
            variable({"AWS_SHARED_CREDENTIALS_FILE"}, folder + "credentials")};
  }
  bool operator==(const ProfilePlace&) const = default;

  std::string name;
  std::string config;
  std::string credentials;
};

Section profile_at(const ProfilePlace& place) {
  Sections config = sections_in(place.config);
  Sections credentials = sections_in(place.credentials);
  const std::string heading = "profile " + place.name;
  const bool is_default = place.name == "default";
  if (!is_default && !config.contains(heading) && !credentials.contains(place.name)) {
    throw RunFault(fmt::format("the AWS profile '{}' is in neither {} nor {}", place.name, place.config,
                               place.credentials));
  }
  // What is merged first wins.
  Section profile = credentials[place.name];
  profile.merge(config[heading]);
  if (is_default) profile.merge(config["default"]);
  if (const std::string url = config["services " + profile["services"]]["s3.endpoint_url"]; !url.empty())
    profile["endpoint_url"] = url;
  return profile;
}

/// What it would be slow to find out for each request.
struct KeptProfile {
  void refresh() {
    const ProfilePlace wanted = ProfilePlace::from_environment();
    const auto now = std::chrono::steady_clock::now();
    if (wanted == place && now < read_at + std::chrono::seconds(1)) return;
    profile = profile_at(wanted);
    if (wanted != place) command.clear();
    place = wanted;
    read_at = now;
  }

  Credentials from_process(const std::stop_token& stop) {
    const auto now = std::chrono::system_clock::now();
    const std::string& wanted = profile["credential_process"];
    if (command == wanted && now < due) return answer.credentials;
    try {
      answer = credentials_from(wanted, stop);
      command = wanted;
      // A program may hand out the same credentials until they have almost expired.
      const std::chrono::system_clock::duration margin = std::chrono::minutes(5);
      due = answer.expiry - std::min(margin, (answer.expiry - now) / 2);
    } catch (const RunFault&) {
      // The last answer serves for as long as it is valid.
      const auto failed_at = std::chrono::system_clock::now();
      if (command != wanted || failed_at >= answer.expiry) throw;
      due = std::min(failed_at + std::chrono::seconds(10), answer.expiry);
    }
    return answer.credentials;
  }

  std::optional<Credentials> credentials(const std::stop_token& stop) {
    const std::string unsigned_access = in_small_letters(variable({"AWS_NO_SIGN_REQUEST"}));
    if (unsigned_access == "1" || unsigned_access == "yes" || unsigned_access == "true") return std::nullopt;
    Credentials found{variable({"AWS_ACCESS_KEY_ID"}), variable({"AWS_SECRET_ACCESS_KEY"}),
                      variable({"AWS_SESSION_TOKEN"})};
    if (found.key.empty() && found.secret.empty()) {
      const bool is_indirect = profile.contains("role_arn") || profile.contains("sso_account_id");
      found = {profile["aws_access_key_id"], profile["aws_secret_access_key"], profile["aws_session_token"]};
      if ((is_indirect || found.key.empty()) && !profile["credential_process"].empty())
        return from_process(stop);
      if (is_indirect) {
        throw RunFault(
            fmt::format("the AWS profile '{}' uses a role or SSO, and has no credential_process", place.name),
            fmt::format("use another profile, with the line: credential_process = aws configure "
                        "export-credentials --profile {} --format process",
                        place.name));
      }
    }
    if (found.key.empty() != found.secret.empty())
      throw RunFault("of AWS's access key ID and secret access key, only one is given");
    return found.key.empty() ? std::nullopt : std::optional(found);
  }

  std::timed_mutex mutex;
  ProfilePlace place;
  Section profile;
  std::chrono::steady_clock::time_point read_at;

  std::string command;
  ExpiringCredentials answer;
  std::chrono::system_clock::time_point due;
};

}  // namespace

AwsSettings aws_settings(const std::stop_token& stop) {
  auto& kept = of_this_process<KeptProfile>();
  const auto lock = lock_unless_stopped(kept.mutex, stop);
  kept.refresh();
  Section& profile = kept.profile;
  AwsSettings settings{
      .endpoint = variable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}, profile["endpoint_url"]),
      .region = variable({"AWS_REGION", "AWS_DEFAULT_REGION"}, profile["region"]),
      .certificates = variable({"AWS_CA_BUNDLE"}, profile["ca_bundle"])};
  if (!settings.endpoint.empty() && !detail::is_web(settings.endpoint))
    throw RunFault(
        fmt::format("the S3 endpoint '{}' must start with http:// or https://", settings.endpoint));
  if (settings.region.empty()) settings.region = "us-east-1";
  const std::string& style = profile["s3.addressing_style"];
  settings.buckets_are_hosts = style == "virtual" || (style != "path" && settings.endpoint.empty());
  settings.credentials = kept.credentials(stop);
  return settings;
}

}  // namespace millstream::remote
