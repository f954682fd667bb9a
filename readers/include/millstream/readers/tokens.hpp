#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "millstream/pipeline/reader.hpp"
#include "millstream/pipeline/record.hpp"

namespace millstream {

/// A window of token ids, as narrow as their file stores them. A batch holds them as int64.
class Tokens {
 public:
  Tokens() = default;
  /// `stored` holds little-endian integers of the type `dtype`.
  Tokens(std::string stored, DType dtype) : stored_(std::move(stored)), dtype_(dtype) {}

  std::size_t size() const { return stored_.size() / size_of(dtype_); }
  std::vector<std::int64_t> ids() const;

  friend auto fields(Tokens& tokens) { return std::tie(tokens.stored_, tokens.dtype_); }
  friend void columns(const Tokens& tokens, Columns& out, std::string_view name);

 private:
  std::string stored_;
  DType dtype_ = DType::uint16;
};

void columns(const Tokens& tokens, Columns& out, std::string_view name = "tokens");

struct TokenOptions {
  /// The tokens in a window.
  std::int64_t length = 0;
  /// The tokens from the start of one window to that of the next. 0 means `length`.
  std::int64_t stride = 0;
  /// The type of the tokens in a file that has no header. Without it, such a file is an Error.
  std::optional<DType> stored;
};

/// Windows of a fixed length over flat files of token ids: llm.c's, .npy files, or bare arrays as nanoGPT
/// writes them. Each of `files` is a file or a pattern for `glob_files`. No window spans two files, and a
/// file's last tokens are left out if they do not fill one. An origin is the file and the window's number.
///
/// The source resumes at once, and a `shuffle()` after it orders all the windows in constant memory. A batch
/// has the column "tokens".
///
///     token_windows({"fineweb/train_*.bin"}, {.length = 1025, .stride = 1024}) | shuffle() | batch(32)
Reader<Tokens> token_windows(const std::vector<std::string>& files, const TokenOptions& options);

/// One of the data sets of `mix_tokens`.
struct TokenSet {
  std::vector<std::string> files;
  double weight = 1;
};

/// `count` shuffled windows, of which each set gives a share in proportion to its weight. A set that runs out
/// starts again in a new order. The source resumes at once, and a rank reads only its own windows.
///
///     mix_tokens({{{"web/*.bin"}, 9}, {{"code/*.bin"}, 1}}, 10'000'000, {.length = 1024}) | batch(32)
Reader<Tokens> mix_tokens(const std::vector<TokenSet>& sets, std::int64_t count, const TokenOptions& options);

struct PackOptions {
  /// The tokens in a row.
  std::int64_t length = 0;
  /// The field that holds a document's ids: a vector, a Tensor or a Ragged of integers, or Tokens.
  std::string field = "tokens";
  /// A token to add at the end of each document.
  std::optional<std::int64_t> end;
  /// The token that fills the rest of a row.
  std::int64_t pad = 0;
  /// A document that does not fit the rest of a row goes on in the next. Otherwise it starts a new row, and
  /// is cut only if it is longer than a row.
  bool split = true;
};

namespace detail {

Reader<Record> packed_tokens(const Reader<Record>& documents, const PackOptions& options);

}  // namespace detail

/// Lays documents end to end in rows of a fixed length. A row is a record of three int64 tensors: "tokens";
/// "documents", which numbers the row's documents from 1 and is 0 for padding; and "positions", which counts
/// from 0 wherever "documents" changes. A row's origin is that of its first document.
///
///     documents | pack_tokens({.length = 2048, .field = "input_ids", .end = 50256}) | batch(8)
inline auto pack_tokens(PackOptions options) {
  return [options = std::move(options)]<class T>(const Reader<T>& reader) {
    static_assert(std::same_as<T, Record>, "pack_tokens: the samples must be records; to_record makes them");
    return detail::packed_tokens(reader, options);
  };
}

}  // namespace millstream
