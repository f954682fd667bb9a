#include "millstream/readers/process.hpp"

#include <algorithm>
#include <utility>

#include "records/child.hpp"
#include "records/line_slots.hpp"

namespace millstream {
namespace {

using detail::ByteStream;

SourceOptions process_source(const char* name, const std::vector<std::string>& command, std::string version) {
  detail::require(!command.empty() && !command.front().empty(), "the command must name a program");
  detail::require(std::ranges::none_of(
                      command, [](const std::string& word) { return word.find('\0') != std::string::npos; }),
                  "a command cannot hold a NUL byte");
  return {.name = name,
          .version = std::move(version),
          .file = command.front(),
          .fingerprint = [command] { return detail::key_of(command, 0).low; },
          .blocking = Blocking::always};
}

}  // namespace

Reader<std::string> process_lines(const std::vector<std::string>& command, const LineOptions& options) {
  const auto body = [command, options](Source<std::string> source) -> Sequence<std::string> {
    detail::Child child(command);
    detail::LineReader lines(ByteStream(child.take_output(), ByteStream::Inflate::if_packed),
                             options.separator);
    while (const auto line = lines.next()) {
      co_yield detail::line_slot(source, lines, *line, options);
      if (!lines.has_line()) co_await std::suspend_always();
    }
    co_await std::suspend_always();
    child.expect_success(source.stop());
  };
  return source<std::string>(process_source("process_lines", command, detail::version_of(options.separator)),
                             body);
}

Reader<std::string> process_blocks(const std::vector<std::string>& command, std::size_t size) {
  detail::require(size > 0 && size <= 1U << 30U, "process_blocks: the size must be from 1 byte to 1 GiB");
  const auto body = [command, size](Source<std::string> source) -> Sequence<std::string> {
    detail::Child child(command);
    ByteStream output(child.take_output(), ByteStream::Inflate::never);
    for (;;) {
      std::string block(size, '\0');
      block.resize(output.read(block));
      if (block.empty()) break;
      co_yield source.slot(std::move(block));
      co_await std::suspend_always();
    }
    child.expect_success(source.stop());
  };
  return source<std::string>(process_source("process_blocks", command, detail::version_of(size)), body);
}

}  // namespace millstream
