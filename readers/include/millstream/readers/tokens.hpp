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

/// A window of token ids, as `token_windows` and `mix_tokens` give it. The ids stay as narrow as their file
/// stores them until they are copied into a batch.
class Tokens {
 public:
  Tokens() = default;
  /// Makes a window from the bytes `stored`, which are little-endian integers of the type `dtype`.
  Tokens(std::string stored, DType dtype) : stored_(std::move(stored)), dtype_(dtype) {}

  /// The number of tokens in the window.
  std::size_t size() const { return stored_.size() / size_of(dtype_); }
  /// A copy of the ids, widened to int64.
  std::vector<std::int64_t> ids() const;

  /// Lists the members of `Tokens`, so that the memory limit can count them and a disk cache can store them.
  friend auto fields(Tokens& tokens) { return std::tie(tokens.stored_, tokens.dtype_); }
  friend void columns(const Tokens& tokens, Columns& out, std::string_view name);

 private:
  std::string stored_;
  DType dtype_ = DType::uint16;
};

/// Adds a window of tokens to a batch as an int64 column of [rows, length].
void columns(const Tokens& tokens, Columns& out, std::string_view name = "tokens");

/// The options of `token_windows` and `mix_tokens`.
struct TokenOptions {
  /// The number of tokens in a window, from 1 to 2^28, which you must set.
  std::int64_t length = 0;
  /// The number of tokens from the start of one window to the start of the next. 0 means `length`.
  std::int64_t stride = 0;
  /// The type of the tokens in a file that has no header: uint8, or an integer of 16 bits or more. If it is
  /// not set, such a file is an `Error`, since a wrong guess would give wrong ids.
  std::optional<DType> stored;
};

/// A source of windows of a fixed length over flat files of token ids: llm.c's files, `.npy` arrays, or bare
/// arrays as nanoGPT writes them. `files` are paths, URLs or patterns for `glob_files`. No window spans two
/// files, and a file's last tokens are left out if they do not fill a window. A batch has the int64 column
/// `tokens`.
///
/// A `shuffle()` with no size, which only maps may precede, permutes all the windows in constant memory. Each
/// rank reads only its own windows, and resuming reads none of the earlier windows.
///
///     token_windows({"fineweb/train_*.bin"}, {.length = 1025, .stride = 1024}) | shuffle() | batch(32)
Reader<Tokens> token_windows(const std::vector<std::string>& files, const TokenOptions& options);

/// One of the data sets that `mix_tokens` draws from.
struct TokenSet {
  std::vector<std::string> files;  ///< Paths, URLs or patterns for `glob_files`.
  double weight = 1;  ///< The set's share of the windows, relative to the other weights. It must be above 0.
};

/// A source of `count` shuffled windows of tokens, to which each set contributes in proportion to its weight.
/// The files are those that `token_windows` takes, and a set that runs out starts again in a new order.
/// Unlike after `mix`, each rank reads only its own windows, and resuming reads none of the earlier windows.
///
///     mix_tokens({{{"web_*.bin"}, 9}, {{"code_*.bin"}, 1}}, 10'000'000, {.length = 1024}) | batch(32)
Reader<Tokens> mix_tokens(const std::vector<TokenSet>& sets, std::int64_t count, const TokenOptions& options);

/// The options of `pack_tokens`.
struct PackOptions {
  /// The number of tokens in a row, from 1 to 2^28, which you must set.
  std::int64_t length = 0;
  /// The field that holds a document's ids, as `Tokens` or as a vector, a `Tensor` or a `Ragged` of integers.
  std::string field = "tokens";
  /// A token to add at the end of each document.
  std::optional<std::int64_t> end;
  /// The token that fills the rest of a row.
  std::int64_t pad = 0;
  /// Lets a document that does not fit the rest of a row continue in the next row. If this is false, such a
  /// document starts a new row, and is split only if it is longer than a row. No token is dropped either way.
  bool split = true;
};

namespace detail {

Reader<Record> packed_tokens(const Reader<Record>& documents, const PackOptions& options);

}  // namespace detail

/// A stage that lays documents end to end in rows of a fixed length. It takes a `Record` for each document,
/// and gives a `Record` of three int64 tensors for each row:
///
/// - `tokens` holds the ids.
/// - `documents` numbers the row's documents from 1, and is 0 for padding.
/// - `positions` counts from 0 wherever `documents` changes.
///
/// A row depends on the lengths of all the documents before it, so every rank reads all the documents, and
/// resuming reads the earlier documents again. Errors name a row by its first document.
///
///     documents | pack_tokens({.length = 2048, .field = "input_ids", .end = 50256}) | batch(8)
inline auto pack_tokens(PackOptions options) {
  return [options = std::move(options)]<class T>(const Reader<T>& reader) {
    static_assert(std::same_as<T, Record>, "pack_tokens: the samples must be records; to_record makes them");
    return detail::packed_tokens(reader, options);
  };
}

}  // namespace millstream
