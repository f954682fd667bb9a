#include "remote/exchange.hpp"

#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <new>
#include <set>
#include <utility>

#include "millstream/pipeline/detail/fork.hpp"
#include "millstream/pipeline/error.hpp"
#include "remote/addresses.hpp"
#include "remote/per_process.hpp"
#include "remote/settings.hpp"

namespace millstream::remote {

/// libcurl's handles, which keep sockets open from one request to the next.
class Connection {
 public:
  Connection() {
    const std::scoped_lock lock(at_work);
    static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    multi.reset(curl_multi_init());
    easy.reset(curl_easy_init());
    if (started != CURLE_OK || !multi || !easy) throw RunFault("libcurl cannot be started");
    curl_multi_setopt(multi.get(), CURLMOPT_MAXCONNECTS, 2L);  // A server, and the one that it redirects to.
  }

  void add_header(const std::string& header) {
    if (detail::one_line(header) != header)
      throw Setback{"a token or key holds a control character", Setback::Kind::lasting};
    curl_slist* const all = curl_slist_append(headers.get(), header.c_str());
    if (all == nullptr) throw std::bad_alloc();
    if (!headers) headers.reset(all);
  }

  /// A socket that is in the middle of a reply is closed.
  void end_request() {
    const std::scoped_lock lock(at_work);
    curl_multi_remove_handle(multi.get(), easy.get());
    curl_easy_reset(easy.get());
    headers.reset();
  }

  template <class Value>
  void set(CURLoption option, Value value) {
    const CURLcode code = curl_easy_setopt(easy.get(), option, value);
    if (code != CURLE_OK) throw Setback{curl_easy_strerror(code), Setback::Kind::lasting};
  }

  /// The TLS library has locks of its own, which a fork must not find held. No call into libcurl waits.
  detail::ForkSafeMutex at_work;
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi{nullptr, curl_multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy{nullptr, curl_easy_cleanup};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers{nullptr, curl_slist_free_all};
  std::array<char, CURL_ERROR_SIZE> error{};
};

namespace {

struct Network {
  /// Each connection takes up to four descriptors, and they should leave most to the program.
  const long most = std::clamp(sysconf(_SC_OPEN_MAX) / 16, 2L, 64L);

  std::atomic<bool> needs_file_of_authorities = false;

  std::mutex mutex;
  std::condition_variable_any turn_ended;
  long turns = 0;
  std::vector<std::unique_ptr<Connection>> idle;
  std::set<std::string> have_answered;
};

std::unique_ptr<Connection> idle_or_new_connection() {
  auto& network = of_this_process<Network>();
  std::unique_lock lock(network.mutex);
  if (network.idle.empty()) {
    lock.unlock();
    return std::make_unique<Connection>();
  }
  std::unique_ptr<Connection> connection = std::move(network.idle.back());
  network.idle.pop_back();
  return connection;
}

bool has_answered(const std::string& origin) {
  auto& network = of_this_process<Network>();
  const std::scoped_lock lock(network.mutex);
  return network.have_answered.contains(origin);
}

void note_answer(const std::string& origin) {
  auto& network = of_this_process<Network>();
  const std::scoped_lock lock(network.mutex);
  network.have_answered.insert(origin);
}

}  // namespace

Turn::Turn(const std::stop_token& stop) {
  auto& network = of_this_process<Network>();
  for (;; detail::keep_waiting(stop)) {
    std::unique_lock lock(network.mutex);
    if (!network.turn_ended.wait_for(lock, stop, detail::wait_step,
                                     [&] { return network.turns < network.most; }))
      continue;
    ++network.turns;
    return;
  }
}

Turn::~Turn() {
  auto& network = of_this_process<Network>();
  const std::scoped_lock lock(network.mutex);
  --network.turns;
  network.turn_ended.notify_one();
}

void Exchange::PutBack::operator()(Connection* connection) const {
  std::unique_ptr<Connection> owned(connection);
  owned->end_request();
  auto& network = of_this_process<Network>();
  const std::scoped_lock lock(network.mutex);
  if (std::ssize(network.idle) < network.most) network.idle.push_back(std::move(owned));
}

Exchange::Exchange(const std::string& url, const Options& options, const std::stop_token& stop)
    : origin_(origin_of(url)), timeout_(options.timeout), connection_(idle_or_new_connection().release()) {
  Connection& curl = *connection_;
  for (const std::string& header : options.headers) curl.add_header(header);
  curl.add_header("Accept-Encoding: identity");
  curl.set(CURLOPT_HTTPHEADER, curl.headers.get());
  curl.set(CURLOPT_URL, url.c_str());
  curl.set(CURLOPT_PATH_AS_IS, 1L);
  curl.set(CURLOPT_USERAGENT, "millstream/" MILLSTREAM_VERSION);
  // HTTP/2 would buffer megabytes of a paused reply.
  curl.set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  curl.set(CURLOPT_BUFFERSIZE, 1L << 17U);
  curl.set(CURLOPT_NOSIGNAL, 1L);
  curl.set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  curl.set(CURLOPT_ERRORBUFFER, curl.error.data());
  curl.set(CURLOPT_HEADERFUNCTION, on_header);
  curl.set(CURLOPT_HEADERDATA, this);
  curl.set(CURLOPT_WRITEFUNCTION, on_body);
  curl.set(CURLOPT_WRITEDATA, this);
  if (origin_.starts_with("https:")) choose_certificates(options.certificates);
#if LIBCURL_VERSION_NUM >= 0x075700
  // A stop then does not wait for a name server. An older library at run time refuses it, which is no harm.
  curl_easy_setopt(curl.easy.get(), CURLOPT_QUICK_EXIT, 1L);
#endif
  if (curl_multi_add_handle(curl.multi.get(), curl.easy.get()) != CURLM_OK) throw std::bad_alloc();

  while (!has_headers_) {
    if (result_) throw_setback(*result_ == CURLE_OK ? CURLE_GOT_NOTHING : *result_, curl.error.data());
    await_news(stop);
  }
  note_answer(origin_);
}

Exchange::~Exchange() = default;

/// libcurl reads a file of authorities whole for each connection, and the system's takes 35 ms and almost a
/// megabyte. From a folder, it reads only the one that it needs. So the system's folder is tried first.
void Exchange::choose_certificates(const std::string& file) {
  const char* const none = nullptr;
  if (!file.empty()) {
    connection_->set(CURLOPT_CAINFO, file.c_str());
    curl_easy_setopt(connection_->easy.get(), CURLOPT_CAPATH, none);
    return;
  }
  const char* built_in = nullptr;
#if LIBCURL_VERSION_NUM >= 0x075400
  curl_easy_getinfo(connection_->easy.get(), CURLINFO_CAPATH, &built_in);
#endif
  const std::string folder = variable({"SSL_CERT_DIR"}, built_in != nullptr ? built_in : "");
  if (folder.empty()) return;
  connection_->set(CURLOPT_CAPATH, folder.c_str());
  trusts_only_folder_ = !of_this_process<Network>().needs_file_of_authorities;
  if (trusts_only_folder_) connection_->set(CURLOPT_CAINFO, none);
}

int Exchange::status() const {
  long status = 0;
  curl_easy_getinfo(connection_->easy.get(), CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

std::string Exchange::header(const std::string& name) const {
  const auto found = headers_.find(name);
  return found != headers_.end() ? found->second : "";
}

std::string Exchange::redirect() const {
  const char* url = nullptr;
  curl_easy_getinfo(connection_->easy.get(), CURLINFO_REDIRECT_URL, &url);
  return url != nullptr ? url : "";
}

std::size_t Exchange::on_header(char* data, std::size_t /*one*/, std::size_t size, void* exchange) try {
  auto& self = *static_cast<Exchange*>(exchange);
  const std::string_view line = trimmed({data, size});
  if (self.headers_.size() > 1000) return 0;
  if (const std::size_t colon = line.find(':'); colon != std::string_view::npos)
    self.headers_[in_small_letters(line.substr(0, colon))] = trimmed(line.substr(colon + 1));
  if (line.empty() && self.status() >= 200) self.has_headers_ = self.has_news_ = true;
  return size;
} catch (const std::bad_alloc&) {
  return 0;
}

std::size_t Exchange::on_body(char* data, std::size_t /*one*/, std::size_t size, void* exchange) try {
  auto& self = *static_cast<Exchange*>(exchange);
  if (size == 0) return 0;
  self.is_paused_ = self.room_.empty();
  if (self.is_paused_) return CURL_WRITEFUNC_PAUSE;
  const std::string_view bytes(data, size);
  const std::size_t count = bytes.copy(self.room_.data(), self.room_.size());
  self.room_ = self.room_.subspan(count);
  self.spilled_ = bytes.substr(count);
  self.has_news_ = true;
  return size;
} catch (const std::bad_alloc&) {
  return 0;
}

void Exchange::perform() {
  const std::scoped_lock lock(connection_->at_work);
  if (std::exchange(is_paused_, false)) {
    if (const CURLcode code = curl_easy_pause(connection_->easy.get(), CURLPAUSE_CONT); code != CURLE_OK)
      result_ = code;
  }
  int count = 0;
  if (curl_multi_perform(connection_->multi.get(), &count) != CURLM_OK) result_ = CURLE_OUT_OF_MEMORY;
  if (const CURLMsg* end = curl_multi_info_read(connection_->multi.get(), &count)) result_ = end->data.result;
}

/// Until the headers have come, some of the body has, or the transfer is over.
void Exchange::await_news(const std::stop_token& stop) {
  CURLM* const multi = connection_->multi.get();
  const std::stop_callback wake(stop, [multi] { curl_multi_wakeup(multi); });
  has_news_ = false;
  // Each step counts for no more than its length, so a process that is suspended does not time out.
  for (std::chrono::duration<double> silence(0);;) {
    detail::keep_waiting(stop);
    perform();
    if (has_news_ || result_) return;
    if (silence >= timeout_)
      throw_setback(CURLE_OPERATION_TIMEDOUT,
                    fmt::format("the server was silent for {:g} s", timeout_.count()));
    const auto start = std::chrono::steady_clock::now();
    curl_multi_poll(multi, nullptr, 0, detail::wait_step.count(), nullptr);
    silence +=
        std::min<std::chrono::nanoseconds>(std::chrono::steady_clock::now() - start, detail::wait_step);
  }
}

std::size_t Exchange::read_some(std::span<char> into, const std::stop_token& stop) {
  if (!spilled_.empty()) {
    const std::size_t count = spilled_.copy(into.data(), into.size());
    spilled_.erase(0, count);
    return count;
  }
  room_ = into;
  if (!result_) await_news(stop);
  const std::size_t count = into.size() - std::exchange(room_, {}).size();
  if (count == 0 && result_ && *result_ != CURLE_OK) throw_setback(*result_, connection_->error.data());
  return count;
}

std::string Exchange::read_text(std::size_t most, const std::stop_token& stop) {
  std::string text;
  std::array<char, 1U << 14U> block{};
  while (text.size() < most) {
    const std::size_t count = read_some(block, stop);
    if (count == 0) break;
    text.append(block.data(), std::min(count, most - text.size()));
  }
  return text;
}

void Exchange::throw_setback(int code, std::string cause) const {
  if (cause.empty()) cause = curl_easy_strerror(static_cast<CURLcode>(code));
  switch (code) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
      throw Setback{std::move(cause), has_headers_ || has_answered(origin_) ? Setback::Kind::passing
                                                                            : Setback::Kind::no_contact};
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_WEIRD_SERVER_REPLY:
      throw Setback{std::move(cause)};
    case CURLE_PEER_FAILED_VERIFICATION:
      of_this_process<Network>().needs_file_of_authorities = true;
      throw Setback{std::move(cause), trusts_only_folder_ ? Setback::Kind::passing : Setback::Kind::lasting,
                    "to trust an authority of your own, name its certificate's file in SSL_CERT_FILE"};
    default:
      throw Setback{std::move(cause), Setback::Kind::lasting};
  }
}

}  // namespace millstream::remote
