#include "support/support.hpp"

#include <sys/wait.h>
#include <tbb/global_control.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace fs = std::filesystem;

Folder::Folder() {
  std::string name = fs::temp_directory_path() / "millstream-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string Folder::write(std::string_view name, std::string_view contents) const {
  const fs::path file = path_ / name;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << contents;
  return file;
}

std::string Folder::read(std::string_view name) const {
  std::ostringstream contents;
  contents << std::ifstream(path_ / name, std::ios::binary).rdbuf();
  return contents.str();
}

bool Folder::unpack(std::string_view archive) const {
  if (!fs::exists(real_data(archive))) return false;
  const std::string command = "tar -xzf '" + real_data(archive) + "' -C '" + path() + "'";
  if (run_shell(command) != 0) throw std::runtime_error(command + " failed");
  return true;
}

int run_shell(const std::string& command) {
  const int status =
      std::system(command.c_str());  // NOLINT(concurrency-mt-unsafe): only the main thread calls it.
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

std::string real_data(std::string_view name) { return fs::path(SHARED_DATA) / name; }

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const ms::Error& error) {
    return error.what();
  }
  return "no error";
}

int main(int argc, char** argv) {
  // Tests that ask for 8 threads must get them, whatever the machine has.
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 8);
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
