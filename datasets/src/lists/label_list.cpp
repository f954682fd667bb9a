#include "millstream/datasets/label_list.hpp"

#include <algorithm>
#include <utility>

#include "lists/cursor.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "millstream/pipeline/source.hpp"
#include "millstream/readers/detail/probe_files.hpp"

namespace millstream {
namespace {

namespace fs = std::filesystem;
using Entry = Example<File, std::string>;

bool is_database(const fs::path& list, const LabelListOptions& options) {
  return options.format == ListFormat::lmdb || detail::is_lmdb_file(list) ||
         detail::kind_of(list) == FileKind::folder;
}

std::unique_ptr<detail::ListCursor> open_list(const fs::path& list, const LabelListOptions& options) {
  if (is_database(list, options)) return detail::open_lmdb_list(list, options);
  detail::ByteStream bytes(list);
  if (!options.encoding.empty()) bytes.recode_from(options.encoding);
  detail::LineReader lines(std::move(bytes), {});
  const bool json = options.format == ListFormat::detect
                        ? detail::starts_like_json(lines.peek(detail::list_head_size))
                        : options.format == ListFormat::json;
  return json ? detail::open_json_list(std::move(lines), options)
              : detail::open_text_list(std::move(lines), options);
}

/// Of an LMDB only the labels count, so that its images can be repaired as a list's can.
std::uint64_t fingerprint_of_list(const fs::path& list, const LabelListOptions& options) {
  if (!is_database(list, options)) return detail::hash_contents(list);
  std::uint64_t hash = 0;
  const auto add = [&hash](std::string_view label, Origin origin) {
    hash = Random({hash, origin.line, detail::key_of(std::string(label), 0).low}).bits();
  };
  detail::for_each_label(list, options, add, [](const Error&) {});
  return hash;
}

std::string probe_list(const fs::path& list, const LabelListOptions& options) {
  const detail::ImageRoot root(list, options);
  const bool database = is_database(list, options);
  if (detail::kind_of(list) == FileKind::pipe) return {};  // A pipe can be read only once.
  std::unique_ptr<detail::ListCursor> cursor;
  return detail::probe_files([&]() -> std::optional<std::string> {
    if (!cursor) cursor = open_list(list, options);
    if (!cursor->advance()) return std::nullopt;
    try {
      const std::string_view path = cursor->entry().path;
      return database ? std::string(path) : root.resolve(path);
    } catch (const Error&) {
      return "";
    }
  });
}

}  // namespace

detail::ImageRoot::ImageRoot(const fs::path& list, const LabelListOptions& options)
    : folder_(options.image_root.empty() ? fs::path(without_query(list.native())).remove_filename().native()
                                         : path_in(options.image_root, "")) {}

std::string detail::ImageRoot::resolve(std::string_view path) const {
  std::string file(path);
  std::ranges::replace(file, '\\', '/');
  return file.starts_with('/') || has_scheme(path) ? file : path_in(folder_, file);
}

void detail::for_each_label(const fs::path& list, const LabelListOptions& options,
                            const std::function<void(std::string_view, Origin)>& visit,
                            const std::function<void(const Error&)>& skip) try {
  const auto cursor = open_list(list, options);
  while (cursor->advance()) {
    try {
      visit(cursor->entry().label.value_or(""), cursor->origin());
    } catch (const Error& error) {
      rethrow_if_run_fault();
      if (!skip) std::rethrow_exception(blame(cursor->origin(), "label_list"));
      skip(Error(cursor->origin(), "label_list", error.cause(), error.hint()));
    }
  }
} catch (const Error&) {
  std::rethrow_exception(blame({}, "label_list"));
}

Reader<Entry> label_list(const fs::path& path, const LabelListOptions& options) {
  const auto body = [path, options](Source<Entry> source) -> Sequence<Entry> {
    const auto cursor = open_list(path, options);
    const detail::ImageRoot root(path, options);
    const bool database = is_database(path, options);
    const auto make = [&] {
      const auto [image, label] = cursor->entry();
      return Entry{{database ? std::string(image) : root.resolve(image)}, std::string(label.value_or(""))};
    };
    while (cursor->advance()) {
      const Origin origin = cursor->origin();
      if (database && origin.line == 1) source.begin_file(std::string(origin.file));
      Slot<Entry> slot = source.slot(origin.line, make);
      if (slot.value && slot.get().label.empty() && options.unlabelled == Unlabelled::drop_empty) continue;
      co_yield std::move(slot);
    }
  };
  return detail::add_source<Entry>(
      {.name = "label_list",
       .version = detail::version_of(options.unlabelled, options.format, options.encoding),
       .file = path,
       .fingerprint = detail::OfItsFile{[path, options] { return fingerprint_of_list(path, options); }},
       .blocking = Blocking::always},
      body, {.probes = [path, options] { return probe_list(path, options); }});
}

}  // namespace millstream
