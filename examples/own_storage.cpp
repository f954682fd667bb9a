// A storage of your own. This one serves files from memory, under the scheme memory://.

#include <iostream>
#include <map>
#include <millstream/readers.hpp>

namespace ms = millstream;

namespace {

class InMemory : public ms::Storage {
 public:
  explicit InMemory(std::map<std::string, std::string> files) : files_(std::move(files)) {}

  ms::FileStatus stat(const std::string& path, const std::stop_token& stop) override {
    if (files_.contains(path))
      return {.kind = ms::FileKind::file, .size = files_.at(path).size(), .version = "1"};
    const bool has_entries = !list(path.ends_with('/') ? path : path + '/', "", stop).names.empty();
    return {.kind = has_entries ? ms::FileKind::folder : ms::FileKind::absent};
  }

  ms::FileStatus read(const std::string& path, std::uint64_t offset, std::span<char> into,
                      const std::stop_token& stop) override {
    files_.at(path).copy(into.data(), into.size(), offset);
    return stat(path, stop);
  }

  ms::FolderPage list(const std::string& folder, const std::string& /*from*/,
                      const std::stop_token& /*stop*/) override {
    ms::FolderPage page;
    for (const auto& [path, contents] : files_) {
      if (!path.starts_with(folder)) continue;
      std::string name = path.substr(folder.size());
      if (name.find('/') != std::string::npos) name.resize(name.find('/') + 1);
      if (page.names.empty() || page.names.back() != name) page.names.push_back(name);
    }
    return page;
  }

 private:
  std::map<std::string, std::string> files_;
};

}  // namespace

int main() try {
  const std::map<std::string, std::string> files{{"memory://notes/a.txt", "one\ntwo\n"}};
  ms::add_storage("memory", std::make_shared<InMemory>(files));
  for (const ms::File& file : ms::list_files("memory://notes").open()) {
    for (const std::string& line : ms::text_lines(file.path).open()) std::cout << line << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
