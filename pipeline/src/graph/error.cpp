#include "millstream/pipeline/error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <new>
#include <system_error>
#include <utility>

#include "millstream/pipeline/detail/urls.hpp"

namespace millstream {
namespace {

std::string describe(Origin origin, const std::string& stage, std::string_view cause) {
  std::string message;
  if (!origin.file.empty()) message = to_string(origin) + ": ";
  // A sample that is a whole file would otherwise be named twice.
  if (cause.starts_with(message)) cause.remove_prefix(message.size());
  if (!stage.empty()) message += stage + ": ";
  return message.append(cause);
}

std::exception_ptr nest_current_in(const Error& error) {
  try {
    std::throw_with_nested(error);
  } catch (...) {
    return std::current_exception();
  }
}

bool lacks_descriptors(std::error_code code) {
  return code == std::errc::too_many_files_open || code == std::errc::too_many_files_open_in_system;
}

bool is_shortage(std::error_code code) {
  return lacks_descriptors(code) || code == std::errc::not_enough_memory;
}

}  // namespace

std::string to_string(Origin origin) {
  const std::string file = detail::without_secrets(origin.file);
  return origin.line == 0 ? file : fmt::format("{}:{}", file, origin.line);
}

struct Error::Parts {
  std::string file;
  std::uint64_t line;
  std::string stage;
  std::string cause;
  std::string hint;
};

Error::Error(std::string cause, std::string hint) : Error({}, {}, std::move(cause), std::move(hint)) {}

// NOLINTNEXTLINE(performance-unnecessary-value-param)
Error::Error(Origin origin, std::string stage, std::string cause, std::string hint)
    : runtime_error(describe(origin, stage, detail::without_secrets(cause))),
      parts_(std::make_shared<const Parts>(Parts{detail::without_secrets(origin.file), origin.line,
                                                 std::move(stage), detail::without_secrets(cause),
                                                 detail::without_secrets(hint)})) {}

const std::string& Error::file() const noexcept { return parts_->file; }
std::uint64_t Error::line() const noexcept { return parts_->line; }
const std::string& Error::stage() const noexcept { return parts_->stage; }
const std::string& Error::cause() const noexcept { return parts_->cause; }
const std::string& Error::hint() const noexcept { return parts_->hint; }

std::string detail::one_line(std::string_view text) {
  std::string line;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    // In UTF-8, these two bytes are U+0080 to U+009F, which terminals also obey.
    if (byte == 0xC2 && i + 1 < text.size() && (static_cast<unsigned char>(text[i + 1]) & 0xE0U) == 0x80) {
      line += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[++i]));
    } else if (const std::size_t named = std::string_view("\t\n\r").find(text[i]);
               named != std::string_view::npos) {
      line += {'\\', "tnr"[named]};
    } else if (byte < ' ' || byte == 0x7F) {
      line += fmt::format("\\x{:02x}", byte);
    } else {
      line += text[i];
    }
  }
  return line;
}

bool detail::is_run_fault(const std::exception_ptr& failure) {
  if (!failure) return false;
  try {
    std::rethrow_exception(failure);
  } catch (const RunFault&) {
    return true;
  } catch (const std::bad_alloc&) {
    return true;
  } catch (const std::system_error& error) {
    return is_shortage(error.code());
  } catch (const std::nested_exception& outer) {
    return is_run_fault(outer.nested_ptr());
  } catch (const std::exception& error) {
    // OpenCV has one type for all its errors, which this library does not link.
    return std::string_view(error.what()).find("(-4:Insufficient memory)") != std::string_view::npos;
  } catch (...) {
    return false;
  }
}

void detail::throw_system_error(std::string_view name, int code) {
  const std::error_code error(code, std::generic_category());
  const std::string cause = fmt::format("{}: {}", name, error.message());
  if (!is_shortage(error)) throw Error(cause);
  throw RunFault(cause, lacks_descriptors(error) ? "raise the limit on open files with ulimit -n" : "");
}

std::exception_ptr detail::blame(Origin origin, const std::string& stage) {
  try {
    throw;
  } catch (const Error& error) {
    if (!error.stage().empty()) return std::current_exception();
    if (!error.file().empty()) origin = {error.file(), error.line()};
    return nest_current_in({origin, stage, error.cause(), error.hint()});
  } catch (const std::bad_alloc&) {
    return nest_current_in({origin, stage, "out of memory"});
  } catch (const std::exception& error) {
    return nest_current_in({origin, stage, error.what()});
  } catch (...) {
    return nest_current_in({origin, stage, "an exception that is not a std::exception"});
  }
}

}  // namespace millstream
