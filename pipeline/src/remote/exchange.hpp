#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace millstream::remote {

/// Why one attempt at a request has failed. Whoever counts the attempts catches it.
struct Setback {
  enum class Kind : std::uint8_t {
    passing,
    no_contact,  ///< The host has never answered this process, so its name may well be wrong.
    lasting,
  };

  std::string cause;
  Kind kind = Kind::passing;
  std::string hint;
  /// How long the server wants to be left alone.
  std::chrono::seconds pause{0};
};

/// Held while a request is under way, so that a process has at most 64.
class Turn {
 public:
  explicit Turn(const std::stop_token& stop);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();
};

class Connection;

/// One GET and its reply, on a connection that is kept for later ones. The body comes only as fast as it is
/// read. Failures are Setbacks.
class Exchange {
 public:
  struct Options {
    std::vector<std::string> headers;
    /// A file of trusted certificates, in the place of the system's.
    std::string certificates;
    std::chrono::duration<double> timeout;
  };

  /// Returns once the reply's headers have come.
  Exchange(const std::string& url, const Options& options, const std::stop_token& stop);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange();

  int status() const;
  /// `name` is in small letters. A header that is missing is empty.
  std::string header(const std::string& name) const;
  /// Once the whole body has been read: the URL that the reply points to, if any.
  std::string redirect() const;

  /// At least one byte of the body, or none at its end.
  std::size_t read_some(std::span<char> into, const std::stop_token& stop);
  /// The rest of the body, or else its first `most` bytes.
  std::string read_text(std::size_t most, const std::stop_token& stop);

 private:
  struct PutBack {
    void operator()(Connection* connection) const;
  };

  static std::size_t on_header(char* data, std::size_t /*one*/, std::size_t size, void* exchange);
  static std::size_t on_body(char* data, std::size_t /*one*/, std::size_t size, void* exchange);
  void choose_certificates(const std::string& file);
  void perform();
  void await_news(const std::stop_token& stop);
  [[noreturn]] void throw_setback(int code, std::string cause) const;

  std::string origin_;
  std::chrono::duration<double> timeout_;
  std::map<std::string, std::string> headers_;
  bool trusts_only_folder_ = false;
  bool has_headers_ = false;
  std::span<char> room_;  // Where the body goes.
  std::string spilled_;   // What did not fit there.
  bool is_paused_ = false;
  bool has_news_ = false;
  std::optional<int> result_;  // libcurl's, once the transfer is over.
  std::unique_ptr<Connection, PutBack> connection_;
};

}  // namespace millstream::remote
