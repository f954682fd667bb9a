#include "tokens/token_file.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <utility>

#include "files/reopen.hpp"
#include "millstream/pipeline/detail/descriptor_permit.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/readers/list_files.hpp"
#include "records/npy_header.hpp"
#include "tokens/widen.hpp"

namespace millstream::detail {
namespace {

/// What a header says.
struct TokenHeader {
  std::uint64_t size;
  DType dtype;
  std::int64_t tokens;
};

std::optional<TokenHeader> npy_token_header(std::string_view start) {
  if (!start.starts_with("\x93NUMPY")) return std::nullopt;
  const NpyHeader header = parse_npy_header(start, false);
  if (!is_token_type(header.type.dtype))
    throw Error(fmt::format("an array of {} cannot hold tokens", to_string(header.type.dtype)));
  if (header.big_endian || header.fortran_order)
    throw Error("tokens must be little-endian and in C order", "save array.astype('<u4', order='C')");
  return TokenHeader{header.size, header.type.dtype, size_of(header.shape)};
}

/// llm.c's header is 256 int32s, which start with a magic number, a version and the number of tokens.
std::optional<TokenHeader> llm_c_header(std::string_view start) {
  constexpr std::int32_t gpt_2 = 20240520;
  constexpr std::int32_t evaluation = 20240522;
  constexpr std::int32_t llama_3 = 20240801;
  std::array<std::int32_t, 3> words{};
  std::memcpy(words.data(), start.data(), std::min(start.size(), sizeof words));
  const auto [magic, version, tokens] = words;
  if (magic == evaluation) throw Error("this is a file of llm.c's evaluation examples, not of tokens");
  if (magic != gpt_2 && magic != llama_3) return std::nullopt;
  if (version != (magic == gpt_2 ? 1 : 7))
    throw Error(fmt::format("version {} of llm.c's format is not supported", version));
  return TokenHeader{1024, magic == gpt_2 ? DType::uint16 : DType::uint32,
                     static_cast<std::uint32_t>(tokens)};
}

}  // namespace

TokenFile::TokenFile(std::string path, std::optional<DType> stored, bool stay_open)
    : path_(std::move(path)),
      file_(open_regular_file(path_)),
      status_(file_->status()),
      key_(key_of(path_, 0).low),
      state_(settled_state(status_)) {
  std::string start(4096, '\0');  // Stored positions depend on its size.
  start.resize(read_at(*file_, 0, start));
  try {
    read_header(start, stored);
  } catch (const Error& error) {
    throw Error({path_}, {}, error.cause(), error.hint());
  }
  fingerprint_ = key_of(std::tuple(status_.size, dtype_, std::move(start)), 0).low;
  if (!stay_open) file_.reset();
}

void TokenFile::read_header(std::string_view start, std::optional<DType> stored) {
  std::optional<TokenHeader> header = npy_token_header(start);
  if (!header) header = llm_c_header(start);
  if (header) {
    header_ = header->size;
    dtype_ = header->dtype;
    if (const std::uint64_t needed = header_ + header->tokens * size_of(dtype_); needed != status_.size) {
      throw Error(fmt::format("the header and its {} tokens take {} bytes, but the file has {}",
                              header->tokens, needed, status_.size));
    }
    return;
  }
  // Any bytes are valid tokens, so only the name can tell.
  if (has_extension(path_, {".gz", ".bz2", ".xz", ".zst", ".zip", ".npz", ".tar", ".tgz"}))
    throw Error("windows cannot be read from a compressed file or an archive", "unpack it first");
  if (has_extension(path_, {".idx", ".json", ".jsonl", ".parquet", ".pkl", ".pt", ".txt"}))
    throw Error("by its name, this is not a flat file of tokens", "leave it out, or rename it to .bin");
  if (!stored) {
    throw Error("the file has no header that gives the type of its tokens",
                "give that type as the option `stored`; nanoGPT writes uint16");
  }
  dtype_ = *stored;
  if (status_.size % size_of(dtype_) != 0)
    throw Error(fmt::format("{} bytes are no whole number of {} tokens", status_.size, to_string(dtype_)));
}

Tokens TokenFile::read(std::uint64_t first, std::uint64_t count) const {
  std::string stored(count * size_of(dtype_), '\0');
  read_stored(first, stored);
  return {std::move(stored), dtype_};
}

void TokenFile::read(std::uint64_t first, std::span<std::int64_t> ids) const {
  std::array<char, 1U << 16U> stored;  // NOLINT(*-member-init): it is filled before it is read.
  const std::size_t width = size_of(dtype_);
  for (std::size_t done = 0; done < ids.size();) {
    const std::size_t count = std::min(ids.size() - done, stored.size() / width);
    read_stored(first + done, std::span(stored).first(count * width));
    widen_tokens(stored.data(), dtype_, ids.subspan(done, count));
    done += count;
  }
}

/// A file that changes throws, so no read is short.
void TokenFile::read_stored(std::uint64_t first, std::span<char> into) const try {
  const std::uint64_t offset = header_ + first * size_of(dtype_);
  if (file_) {
    read_at(*file_, offset, into);
  } else {
    const DescriptorPermit permit;
    read_at(*reopen_file(path_, status_), offset, into);
  }
} catch (const Error& error) {
  std::throw_with_nested(RunFault({path_}, "read_tokens", error.cause(), error.hint()));
}

}  // namespace millstream::detail
