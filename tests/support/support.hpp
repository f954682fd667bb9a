#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "millstream/pipeline/reader.hpp"

namespace ms = millstream;

/// A temporary folder that goes with the test.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  std::string path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ / name; }
  /// Returns the file's path.
  std::string write(std::string_view name, std::string_view contents) const;
  std::string read(std::string_view name) const;
  /// Unpacks an archive of the real data sets here. False if they are not beside the checkout.
  bool unpack(std::string_view archive) const;

 private:
  std::filesystem::path path_;
};

/// The command's exit status, or -1 if a signal ended it.
int run_shell(const std::string& command);

/// The path of a file of the real data sets, which may not exist.
std::string real_data(std::string_view name);

/// The message of the ms::Error that `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

template <class T>
std::vector<T> collect(const ms::Reader<T>& reader, const ms::OpenOptions& options = {}) {
  std::vector<T> samples;
  for (T& sample : reader.open(options)) samples.push_back(std::move(sample));
  return samples;
}

template <class T>
std::string error_of(const ms::Reader<T>& reader) {
  return error_of([&] { collect(reader); });
}

template <class E>
std::vector<E> to_vector(std::span<const E> values) {
  return {values.begin(), values.end()};
}
