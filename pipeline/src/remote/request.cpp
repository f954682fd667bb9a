#include "remote/request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <condition_variable>
#include <mutex>
#include <random>
#include <utility>

#include "millstream/pipeline/detail/urls.hpp"
#include "remote/addresses.hpp"
#include "storage/waiting.hpp"

namespace millstream::remote {
namespace {

/// Those that AWS's and Hugging Face's own libraries try again.
bool is_passing_status(int status) {
  return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

/// Hugging Face says in "RateLimit: ...;t=55" when its limit ends.
std::chrono::seconds pause_asked_for(const Exchange& reply) {
  std::string text = reply.header("retry-after");
  if (const std::string limit = reply.header("ratelimit"); text.empty() && reply.status() == 429)
    text = limit.substr(std::min(limit.rfind("t=") + 2, limit.size()));
  unsigned seconds = 0;
  std::from_chars(text.data(), text.data() + text.size(), seconds);
  return std::chrono::seconds(std::min(seconds, 300U));
}

/// Returns only if the reply means that nothing is there.
void judge(const Resource& resource, const Request& request, const Exchange& reply, const std::string& body) {
  const int status = reply.status();
  Refusal refusal{.status = status, .is_passing = is_passing_status(status), .is_absence = status == 404};
  request.explain(reply, body, refusal);
  if (refusal.is_absence) return;

  std::string cause = fmt::format("the server answered {}", status);
  if (!refusal.code.empty()) cause += fmt::format(" ({})", detail::one_line(refusal.code.substr(0, 80)));
  if (refusal.is_passing) throw Setback{cause, Setback::Kind::passing, refusal.hint, pause_asked_for(reply)};
  if (status == 401 || status == 403) throw Forbidden({resource.path}, {}, cause, refusal.hint);
  throw RunFault({resource.path}, {}, cause, refusal.hint);
}

std::unique_ptr<Exchange> send(const Resource& resource, const Request& request, const std::string& url,
                               const std::string& range, const std::stop_token& stop) {
  const std::string origin = origin_of(url);
  if (!detail::is_web(origin))
    throw Setback{fmt::format("{} is not an HTTP or HTTPS address", origin), Setback::Kind::lasting};
  Exchange::Options options{.certificates = request.certificates, .timeout = resource.settings.timeout};
  if (options.certificates.empty()) options.certificates = variable({"CURL_CA_BUNDLE", "SSL_CERT_FILE"});
  if (origin == origin_of(request.url)) options.headers = request.credentials;
  if (!range.empty()) options.headers.push_back("Range: bytes=" + range);
  return std::make_unique<Exchange>(url, options, stop);
}

bool brings_data(int status, const std::string& range) {
  return status == 200 || (!range.empty() && (status == 206 || status == 416));
}

/// Empty if the reply is no redirect, or if the service calls for a new request instead, as S3 does when it
/// names another region.
std::string redirect_to_follow(const Request& request, const std::string& url, const Exchange& reply,
                               const std::string& body) {
  if (reply.status() / 100 != 3) return {};
  Refusal refusal{.status = reply.status()};
  request.explain(reply, body, refusal);
  std::string next = refusal.is_passing ? "" : reply.redirect();
  if (!next.empty() && origin_of(url).starts_with("https:") && !origin_of(next).starts_with("https:"))
    throw Setback{"the server redirects from HTTPS to " + origin_of(next), Setback::Kind::lasting};
  return next;
}

}  // namespace

std::unique_ptr<Exchange> ask(const Resource& resource, const std::string& range, std::string& location,
                              const std::stop_token& stop) {
  const Request request = resource.request(stop);
  const bool must_resolve = request.signs_ranges && !range.empty();
  bool is_short_cut = !location.empty();
  std::string url = is_short_cut ? std::exchange(location, {}) : request.url;
  bool is_resolved = false;
  for (int redirects = 0; redirects <= 10; ++redirects) {
    const bool resolves =
        must_resolve && !is_short_cut && !is_resolved && origin_of(url) == origin_of(request.url);
    std::unique_ptr<Exchange> reply = send(resource, request, url, resolves ? "" : range, stop);
    const int status = reply->status();
    if (!resolves && brings_data(status, range)) {
      if (url != request.url || is_short_cut || is_resolved) location = url;
      return reply;
    }
    const std::string body = reply->read_text(1U << 16U, stop);
    if (status == 200) {
      is_resolved = true;  // The server has the file itself, so it is asked again, for the range.
    } else if (std::string next = redirect_to_follow(request, url, *reply, body); !next.empty()) {
      url = std::move(next);
    } else if (!is_passing_status(status) && std::exchange(is_short_cut, false)) {
      url = request.url;  // Its signature may have expired.
    } else {
      judge(resource, request, *reply, body);
      return nullptr;
    }
  }
  throw Setback{"the server redirects more than 10 times", Setback::Kind::lasting};
}

void pause_or_give_up(const Resource& resource, const Setback& setback, int failures,
                      const std::stop_token& stop) {
  const int attempts = resource.settings.attempts;
  if (setback.kind == Setback::Kind::lasting)
    throw RunFault({resource.path}, {}, setback.cause, setback.hint);
  if (failures >= (setback.kind == Setback::Kind::no_contact ? std::min(attempts, 3) : attempts)) {
    throw RunFault({resource.path}, {},
                   fmt::format("{}, on attempt {} of {}", setback.cause, failures, failures), setback.hint);
  }

  // Chance keeps the ranks from all coming back at once.
  std::random_device chance;
  const double longest = std::min(std::ldexp(0.1, failures - 1), 20.0);
  const std::chrono::duration<double> backoff(std::uniform_real_distribution(longest / 2, longest)(chance));
  const auto end = std::chrono::steady_clock::now() + setback.pause +
                   std::chrono::duration_cast<std::chrono::nanoseconds>(backoff);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any nobody;
  for (auto now = std::chrono::steady_clock::now(); now < end; now = std::chrono::steady_clock::now()) {
    nobody.wait_until(lock, stop, std::min(end, now + detail::wait_step), [] { return false; });
    detail::keep_waiting(stop);
  }
}

std::optional<Page> fetch_page(const Resource& resource, const std::stop_token& stop) {
  const Turn turn(stop);
  return retried(resource, stop, [&]() -> std::optional<Page> {
    std::string location;
    const std::unique_ptr<Exchange> reply = ask(resource, {}, location, stop);
    if (!reply) return std::nullopt;
    return Page{reply->read_text(1U << 24U, stop), reply->header("link")};
  });
}

}  // namespace millstream::remote
