#include "signs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "millstream/pipeline/error.hpp"
#include "millstream/readers/fonts.hpp"
#include "millstream/readers/word_list.hpp"

namespace millstream::command {
namespace {

constexpr const char* english_words = "/usr/share/dict/american-english";

struct FontPackage {
  std::string_view name;   ///< Debian's, after "fonts-".
  std::string_view start;  ///< Of the names of its files.
};

constexpr auto packages_for_signs = std::to_array<FontPackage>({
    {"adf-gillius", "GilliusADF-"},
    {"bebas-neue", "BebasNeue"},
    {"cabin", "Cabin-"},
    {"cabinsketch", "CabinSketch"},
    {"cantarell", "Cantarell"},
    {"comfortaa", "Comfortaa"},
    {"comic-neue", "ComicNeue"},
    {"crosextra-carlito", "Carlito"},
    {"dancingscript", "DancingScript"},
    {"dejavu-core", "DejaVuSans-Bold."},
    {"dejavu-extra", "DejaVuSansCondensed"},
    {"dejavu-extra", "DejaVuSerifCondensed"},
    {"dosis", "Dosis"},
    {"ebgaramond", "EBGaramond12-"},
    {"freefont-ttf", "Free"},
    {"kaushanscript", "KaushanScript"},
    {"lato", "Lato-B"},
    {"league-spartan", "LeagueSpartan"},
    {"leckerli-one", "LeckerliOne"},
    {"liberation2", "Liberation"},
    {"linuxlibertine", "LinBiolinum_R"},
    {"linuxlibertine", "LinLibertine_R"},
    {"lobster", "lobster."},
    {"lobstertwo", "LobsterTwo"},
    {"open-sans", "OpenSans"},
    {"play", "Play-"},
    {"quicksand", "Quicksand"},
    {"roboto-slab", "RobotoSlab"},
    {"roboto-unhinted", "Roboto-B"},
    {"roboto-unhinted", "RobotoCondensed"},
    {"urw-base35", "C059"},
    {"urw-base35", "Nimbus"},
    {"urw-base35", "P052"},
    {"urw-base35", "URW"},
    {"urw-base35", "Z003"},
    {"vollkorn", "Vollkorn-B"},
    {"yanone-kaffeesatz", "YanoneKaffeesatz"},
});

[[noreturn]] void throw_lack_of(std::vector<std::string> packages) {
  packages.erase(std::ranges::unique(packages).begin(), packages.end());
  throw Error(
      "--preset signs needs packages that are not installed",
      fmt::format("on Debian or Ubuntu, run: sudo apt-get install {}; or give your own --font and --words",
                  fmt::join(packages, " ")));
}

}  // namespace

std::vector<std::string> fonts_for_signs() {
  const std::vector<std::filesystem::path> installed = installed_fonts();
  std::vector<std::string> fonts;
  std::vector<std::string> lacking;
  for (const auto& [name, start] : packages_for_signs) {
    const std::size_t before = fonts.size();
    for (const std::filesystem::path& file : installed) {
      if (file.filename().native().starts_with(start)) fonts.push_back(file);
    }
    if (fonts.size() == before) lacking.push_back(fmt::format("fonts-{}", name));
  }
  if (lacking.empty()) return fonts;
  if (!std::filesystem::exists(english_words)) lacking.emplace_back("wamerican");
  throw_lack_of(std::move(lacking));
}

std::vector<std::string> words_for_signs() {
  if (!std::filesystem::exists(english_words)) throw_lack_of({"wamerican"});
  const auto is_letter = [](char c) { return ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z'); };
  std::vector<std::string> words;
  for (const std::string& word : WordList::load(english_words).lines) {
    if (!word.empty() && word.size() <= 11 && std::ranges::all_of(word, is_letter))
      words.insert(words.end(), word.size() <= 5 ? 4 : 1, word);
  }
  return words;
}

}  // namespace millstream::command
