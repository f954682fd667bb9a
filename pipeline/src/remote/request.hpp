#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "millstream/pipeline/error.hpp"
#include "remote/exchange.hpp"
#include "remote/settings.hpp"

namespace millstream::remote {

/// What a reply that brings no data means. It starts as what its status means for any server.
struct Refusal {
  int status = 0;
  bool is_passing = false;
  /// Nothing is at the URL.
  bool is_absence = false;
  /// The service's own name for it, such as "AccessDenied".
  std::string code;
  std::string hint;
};

struct Request {
  std::string url;
  /// Headers that go only to the URL's own origin.
  std::vector<std::string> credentials;
  /// A file of trusted certificates, if the service has a setting for one.
  std::string certificates;
  /// Adds what the service's own headers and body say.
  std::function<void(const Exchange&, const std::string& body, Refusal&)> explain;
  /// Whether the server signs a redirect for just the range that it was asked for. It is then asked for none.
  bool signs_ranges = false;
};

/// A file or a page of a listing.
struct Resource {
  /// What errors call it.
  std::string path;
  /// Called for each attempt, since signatures and credentials expire.
  std::function<Request(const std::stop_token&)> request;
  Settings settings = Settings::from_environment();
};

/// The fault of a 401 or a 403.
class Forbidden : public RunFault {
 public:
  using RunFault::RunFault;
};

/// Makes one attempt, and follows redirects. The reply has the status 200, 206 or 416, or is null if nothing
/// is there. `location` is where an earlier request was redirected to, which is tried first, and then where
/// this one was. `range` is as in the header, or empty.
std::unique_ptr<Exchange> ask(const Resource& resource, const std::string& range, std::string& location,
                              const std::stop_token& stop);

/// Waits the longer, the more attempts have failed. Giving up is a RunFault.
void pause_or_give_up(const Resource& resource, const Setback& setback, int failures,
                      const std::stop_token& stop);

/// Calls `attempt` until it throws no Setback.
template <class Attempt>
auto retried(const Resource& resource, const std::stop_token& stop, const Attempt& attempt) {
  for (int failures = 1;; ++failures) {
    try {
      return attempt();
    } catch (const Setback& setback) {
      pause_or_give_up(resource, setback, failures, stop);
    }
  }
}

struct Page {
  std::string body;
  /// The header of that name.
  std::string link;
};

/// A reply that the server makes up for each request, and that therefore starts anew after a failure.
std::optional<Page> fetch_page(const Resource& resource, const std::stop_token& stop);

}  // namespace millstream::remote
