#include "millstream/readers/fonts.hpp"

#include <algorithm>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/readers/detail/text.hpp"
#include "millstream/readers/list_files.hpp"
#include "render/font.hpp"

namespace millstream {

std::vector<std::filesystem::path> detail::fonts_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  for (const File& file : list_files(folder).open({.threads = 1})) {
    if (has_extension(file.path, {".ttf", ".otf", ".ttc"})) files.emplace_back(file.path);
  }
  return files;
}

std::vector<std::filesystem::path> installed_fonts() {
  std::vector<std::filesystem::path> files;
  for (const char* folder : {"/usr/share/fonts", "/usr/local/share/fonts"}) {
    // A folder that is absent or closed to this user has no font to offer.
    std::error_code failure;
    for (std::filesystem::recursive_directory_iterator
             entry(folder, std::filesystem::directory_options::skip_permission_denied, failure),
         end;
         !failure && entry != end; entry.increment(failure)) {
      if (detail::has_extension(entry->path().native(), {".ttf", ".otf", ".ttc"}))
        files.push_back(entry->path());
    }
  }
  std::ranges::sort(files);
  return files;
}

std::vector<std::filesystem::path> fonts_that_draw(const std::vector<std::filesystem::path>& files,
                                                   const std::vector<std::string>& texts) {
  std::vector<std::u32string> symbols(texts.size());
  std::ranges::transform(texts, symbols.begin(), detail::symbols_of);
  const auto suits = [&symbols](const std::filesystem::path& file) {
    try {
      const detail::Font font(file, 16);
      const auto drawn =
          std::ranges::count_if(symbols, [&font](const auto& text) { return font.draws(text); });
      return 2 * drawn >= std::ssize(symbols) && !font.is_dingbats();
    } catch (const Error&) {
      return false;
    }
  };
  std::vector<std::filesystem::path> suitable;
  std::ranges::copy_if(files, std::back_inserter(suitable), suits);
  return suitable;
}

}  // namespace millstream
