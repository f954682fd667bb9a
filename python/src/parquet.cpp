// Parquet through the user's own pyarrow, which _pyarrow.py calls.

#include "millstream/readers/parquet.hpp"

#include <filesystem>
#include <utility>

#include "interpreter.hpp"
#include "millstream/readers/detail/parquet_library.hpp"

namespace millstream::python {
namespace {

using detail::ParquetInput;

/// What pyarrow reads from. It may keep this object for longer than the input lives.
struct LentInput {
  ParquetInput* input = nullptr;
};

/// Gives None if the read has failed.
nb::object read_lent(const LentInput& lent, std::uint64_t offset, std::size_t count) {
  if (lent.input == nullptr) return nb::none();
  nb::object bytes = nb::steal(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(count)));
  if (!bytes) nb::raise_python_error();
  const std::span<char> into(PyBytes_AsString(bytes.ptr()), count);
  const bool done = (WithoutGil(), lent.input->read(offset, into));
  return done ? std::move(bytes) : nb::none();
}

/// Lets pyarrow read `input` while this lives. It needs the GIL.
class InputLoan {
 public:
  InputLoan(nb::handle lent, ParquetInput& input) : lent_(nb::cast<LentInput*>(lent)) {
    lent_->input = &input;
  }
  InputLoan(const InputLoan&) = delete;
  InputLoan& operator=(const InputLoan&) = delete;
  ~InputLoan() { lent_->input = nullptr; }

 private:
  LentInput* lent_;
};

/// Moves a struct out of its capsule, as the C data interface allows.
template <class Struct>
void take_exported(nb::handle capsule, const char* name, Struct& into) {
  auto* exported = static_cast<Struct*>(PyCapsule_GetPointer(capsule.ptr(), name));
  if (exported == nullptr) nb::raise_python_error();
  into = *exported;
  exported->release = nullptr;
}

class PyarrowFooter final : public detail::ParquetFooter {
 public:
  explicit PyarrowFooter(Shared footer) : footer_(std::move(footer)) {}

  void export_schema(ArrowSchema& schema) const override {
    in_python([&] { take_exported(call(method("schema")), "arrow_schema", schema); });
  }

  std::vector<std::int64_t> group_sizes() const override {
    return in_python([&] { return nb::cast<std::vector<std::int64_t>>(call(method("group_sizes"))); });
  }

  /// For a damaged footer, pyarrow's `column` lets a C++ exception out. That would wreck a Python caller's
  /// frames, so the call is made from here.
  std::vector<detail::ColumnChunk> chunks(int group, const std::vector<int>& leaves) const override {
    return in_python([&] {
      const nb::object column = call(method("row_group"), nb::int_(group)).attr("column");
      std::vector<detail::ColumnChunk> chunks;
      chunks.reserve(leaves.size());
      for (const int leaf : leaves) {
        const nb::object chunk = call(column, nb::int_(leaf));
        const auto number = [&chunk](const char* name) {
          return nb::cast<std::optional<std::int64_t>>(chunk.attr(name)).value_or(0);
        };
        chunks.push_back({number("dictionary_page_offset"), number("data_page_offset"),
                          number("total_compressed_size"), number("total_uncompressed_size")});
      }
      return chunks;
    });
  }

  detail::ArrowBatches batches(ParquetInput& input, int group,
                               const std::vector<int>& leaves) const override {
    const Shared lent = in_python([] { return share(nb::cast(LentInput())); });
    const Shared next = in_python(
        [&] { return share(call(method("batches"), lent.get(), nb::make_tuple(group, nb::cast(leaves)))); });
    return [lent, next, &input](std::int64_t rows, ArrowSchema& schema, ArrowArray& array) {
      return in_python([&] {
        const InputLoan loan(lent.get(), input);
        const nb::object capsules = call(next.get(), nb::int_(rows));
        if (capsules.is_none()) return false;
        take_exported(nb::object(capsules[0]), "arrow_schema", schema);
        take_exported(nb::object(capsules[1]), "arrow_array", array);
        return true;
      });
    };
  }

 private:
  nb::object method(const char* name) const { return nb::getattr(footer_.get(), name); }

  Shared footer_;
};

std::shared_ptr<const detail::ParquetFooter> footer_by_pyarrow(ParquetInput& input) {
  return in_python([&input] {
    const nb::object lent = nb::cast(LentInput());
    const InputLoan loan(lent, input);
    const nb::object footer = nb::module_::import_("millstream._pyarrow").attr("Footer");
    return std::make_shared<PyarrowFooter>(share(call(footer, lent, nb::int_(input.size()))));
  });
}

}  // namespace

void bind_parquet(nb::module_& module) {
  nb::class_<LentInput>(module, "ParquetInput").def("read", read_lent);
  module.def("parquet_rows",
             [](const std::vector<std::filesystem::path>& files, const std::vector<std::string>& columns,
                std::optional<double> fill_nulls, std::size_t strands) {
               nb::module_::import_("millstream._pyarrow");  // So that its absence is an ImportError.
               const WithoutGil unlocked;
               return detail::parquet_rows({files.begin(), files.end()}, {columns, fill_nulls, strands},
                                           footer_by_pyarrow);
             });
  module.def("parquet_class_names", [](const std::filesystem::path& file, const std::string& column) {
    nb::module_::import_("millstream._pyarrow");
    const WithoutGil unlocked;
    return detail::parquet_class_names(file, column, footer_by_pyarrow);
  });
}

}  // namespace millstream::python
