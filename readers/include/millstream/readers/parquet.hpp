#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "millstream/pipeline/reader.hpp"
#include "millstream/pipeline/record.hpp"

namespace millstream {

struct ParquetOptions {
  /// The columns to read, or members of them such as "objects.area". With none, all are read.
  std::vector<std::string> columns;
  /// A null number becomes this, and a null text, bytes or list an empty one. Without it, a null stays a
  /// null, which no batch can hold.
  std::optional<double> fill_nulls;
  /// How many row groups are read in turn. 0 is one, or under a shuffle a number that suits the data.
  std::size_t strands = 0;
};

/// The rows of Parquet files, each of which is a file or a pattern for `glob_files`. Their footers are read
/// at once. An origin is the file and the row's number in it.
///
/// A number keeps its type, text is a std::string, and bytes are SharedBytes. A list of numbers is a Ragged,
/// or a Tensor if its size is fixed. Each member of a struct is a field, "<column>.<member>", except that an
/// image of Hugging Face's is one FileBytes. A column of decimals or of uint64 is an Error.
///
///     parquet_rows({"train-*.parquet"}, {.columns = {"image", "label"}}) | shuffle(2000) | decode_image()
Reader<Record> parquet_rows(const std::vector<std::string>& files, const ParquetOptions& options = {});

/// The names that Hugging Face has stored for the classes in `column`, in the order of their numbers. They
/// are those of the first file that `file` matches. A column that has none is an Error.
std::vector<std::string> parquet_class_names(const std::string& file, const std::string& column = "label");

/// A list that no column can hold, because it has a null inside, lies too deep, or holds bytes.
struct LooseList {
  std::size_t bytes() const;

  std::vector<FieldValue> items;
  std::string type;  ///< Of the column that it came from, such as "list<int64>".
};

/// Throws an Error that names the list's type.
void columns(const LooseList& list, Columns& out, std::string_view name);

namespace detail {

class ParquetFooter;
class ParquetInput;
/// Reads a footer, with some copy of Arrow. The result does not refer to the input.
using ParquetLibrary = std::shared_ptr<const ParquetFooter>(ParquetInput& input);

// For a binding that brings its own Arrow. See parquet_library.hpp.
Reader<Record> parquet_rows(const std::vector<std::string>& files, const ParquetOptions& options,
                            ParquetLibrary* library);
std::vector<std::string> parquet_class_names(const std::string& file, const std::string& column,
                                             ParquetLibrary* library);

}  // namespace detail
}  // namespace millstream
