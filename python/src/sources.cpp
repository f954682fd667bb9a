#include "millstream/pipeline/sources.hpp"

#include <filesystem>
#include <utility>

#include "interpreter.hpp"
#include "millstream/datasets/label_list.hpp"
#include "millstream/datasets/mnist.hpp"
#include "millstream/datasets/squad.hpp"
#include "millstream/datasets/table.hpp"
#include "millstream/pipeline/detail/row_table.hpp"
#include "millstream/pipeline/shuffle.hpp"
#include "millstream/readers/detail/shard_images.hpp"
#include "millstream/readers/list_files.hpp"
#include "millstream/readers/npy.hpp"
#include "millstream/readers/process.hpp"
#include "millstream/readers/rendered_words.hpp"
#include "millstream/readers/tar_samples.hpp"
#include "samples.hpp"
#include "shuffle_first.hpp"

namespace millstream::python {
namespace {

using Path = std::filesystem::path;
using Texts = std::vector<std::string>;

template <class T>
void fill_record(Record& record, const std::string& field, T sample) {
  record.set(field, std::move(sample));
}

template <class Input, class Label>
void fill_record(Record& record, const std::string& field, Example<Input, Label> example) {
  record.reserve(2);
  record.set(field, std::move(example.input));
  // PyTorch's losses take classes as int64.
  record.set("label",
             std::conditional_t<std::integral<Label>, std::int64_t, Label>(std::move(example.label)));
}

void fill_record(Record& record, const std::string& field, TarSample sample) {
  record.reserve(1 + sample.members.size());
  record.set(field, sample.key);
  for (FileBytes& member : sample.members) {
    std::string extension = member.path.substr(std::min(sample.key.size() + 1, member.path.size()));
    for (char& letter : extension)
      letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    record.set(extension, std::move(member));
  }
}

void fill_record(Record& record, const std::string& field, const CtrSample& sample) {
  const auto list = []<class List>(const List& values) {
    return std::vector(values.data(), values.data() + values.size());
  };
  record.reserve(3);
  record.set("dnn_input",
             SparseRow{list(sample.deep), std::vector<float>(sample.deep.size(), 1), sample.dimensions.deep});
  record.set("lr_input", SparseRow{list(sample.wide), list(sample.values), sample.dimensions.wide});
  record.set(field, sample.click);
}

void fill_record(Record& record, const std::string& field, SquadQuestion question) {
  record.set("id", std::move(question.id));
  record.set("context", std::move(question.context));
  record.set(field, std::move(question.question));
  record.set("answers", std::move(question.answers));
  record.set("answer_start", static_cast<std::int64_t>(question.answer_start));
}

/// `field` names the main part of each sample.
template <class T>
Records as_records(const Reader<T>& samples, const std::string& field) {
  return samples | map({.name = "to_record", .version = detail::version_of(field)}, [field](T&& sample) {
           Record record;
           fill_record(record, field, std::move(sample));
           return record;
         });
}

/// `as_records` for the samples that a shuffle can pack.
template <class T>
Records as_listed_records(const Reader<T>& samples, const std::string& field) {
  const auto offer = std::make_shared<ShuffleFirst>();
  offer->shuffled = [samples, field](std::size_t size) { return as_records(samples | shuffle(size), field); };
  return Records(detail::with_offer(node_of(as_records(samples, field)), offer));
}

/// `as_records` for a source that may offer row blocks, whose columns are already those of the records.
template <class T>
Records as_row_records(const Reader<T>& samples, const std::string& field) {
  const detail::Chain records = node_of(as_records(samples, field));
  const auto* rows = detail::offered<detail::RowOffer>(node_of(samples));
  return Records(rows != nullptr ? detail::with_offer(records, std::make_shared<detail::RowOffer>(*rows))
                                 : records);
}

Records digit_records(const Path& images) {
  const Reader<Digit> digits = mnist(images);
  const auto widen = [](detail::TableColumn& labels) {
    labels.dtype = DType::int64;
    labels.convert = [](const std::uint8_t* label, void* place) {
      *static_cast<std::int64_t*>(place) = *reinterpret_cast<const std::int32_t*>(label);
    };
    return true;
  };
  return Records(
      detail::offering_table(node_of(as_records(digits, "image")), node_of(digits), "label", widen));
}

Texts texts_of(const std::vector<Path>& paths) { return {paths.begin(), paths.end()}; }

Clicks clicks_named(const std::string& name) {
  return choice<Clicks>("clicks", name, {"binary", "real", "ignored"});
}

// Some sources read a file when they are made.
const nb::call_guard<WithoutGil> unlocked;

void bind_file_sources(nb::module_& module) {
  module.def("list_files", [](const Path& folder, const Texts& extensions, const std::string& field) {
    return as_listed_records(list_files(folder, {.extensions = extensions}), field);
  });
  module.def("glob_files", [](const Path& pattern, const std::string& field) {
    return as_listed_records(glob_files(pattern), field);
  });
  module.def("class_folders",
             [](const Path& folder, const Texts& extensions, const std::vector<Path>& classes) {
               return as_listed_records(class_folders(folder, {extensions, texts_of(classes)}), "image");
             });
  module.def("image_extensions", detail::image_extensions);
  module.def("class_names", [](const Path& folder) {
    const Texts found = [&] {
      const WithoutGil without;
      return class_names(folder);
    }();
    nb::list names;
    for (const std::string& name : found) names.append(text_to_python(name));
    return names;
  });
  module.def(
      "label_list",
      [](const Path& path, const std::string& unlabelled, const std::string& format, const Path& image_root,
         const std::string& encoding) {
        const LabelListOptions options{choice<Unlabelled>("label_list: unlabelled", unlabelled,
                                                          {"drop_empty", "keep_empty", "keep_all"}),
                                       choice<ListFormat>("label_list: format", format,
                                                          {"detect", "icdar", "tab", "space", "easyocr",
                                                           "csv", "mjsynth", "json", "lmdb"}),
                                       image_root, encoding};
        return as_listed_records(label_list(path, options), "image");
      },
      unlocked);
  module.def(
      "tar_samples",
      [](const std::vector<Path>& shards, std::size_t at_once, bool shuffle_shards) {
        return as_records(tar_samples(texts_of(shards), {at_once, shuffle_shards}), "key");
      },
      unlocked);
  module.def(
      "npy_rows",
      [](const Path& path, bool widen, const std::string& field) {
        return as_row_records(detail::npy_rows(path, {widen}, field), field);
      },
      unlocked);
}

void bind_text_sources(nb::module_& module) {
  module.def("text_lines",
             [](const Path& path, const std::string& separator, bool check_utf8, const std::string& field) {
               return as_listed_records(text_lines(path, {separator, check_utf8}), field);
             });
  module.def("process_lines", [](const std::vector<Path>& command, const std::string& separator,
                                 bool check_utf8, const std::string& field) {
    return as_listed_records(process_lines(texts_of(command), {separator, check_utf8}), field);
  });
  module.def("process_blocks", [](const std::vector<Path>& command, std::size_t size,
                                  const std::string& field) {
    const auto as_bytes = [](std::string&& block) { return SharedBytes(std::move(block)); };
    return as_records(
        process_blocks(texts_of(command), size) | map({"to_bytes", detail::version_of()}, as_bytes), field);
  });
  module.def(
      "rendered_words",
      [](std::int64_t count, const std::vector<Path>& fonts, const std::string& alphabet, int min_length,
         int max_length, int font_size, const std::optional<Texts>& words, bool scene) {
        RenderOptions options{fonts, count, alphabet, min_length, max_length, font_size, std::nullopt, scene};
        if (words) options.words = WordList{*words};
        return as_records(rendered_words(options), "image");
      },
      unlocked);
}

void bind_data_sets(nb::module_& module) {
  module.def("mnist", digit_records, unlocked);
  module.def(
      "idx_images", [](const Path& path) { return as_row_records(idx_images(path), "image"); }, unlocked);
  module.def(
      "ctr_lines",
      [](const Path& path, const Path& meta, const std::string& clicks) {
        return as_row_records(ctr_lines(path, CtrDimensions::load(meta), clicks_named(clicks)), "click");
      },
      unlocked);
  module.def(
      "table_rows",
      [](const Path& table, const Path& encoder, const std::string& clicks) {
        return as_records(TableEncoder::load(encoder).samples(table, clicks_named(clicks)), "click");
      },
      unlocked);
  module.def(
      "squad_questions",
      [](const Path& path, bool answers) {
        return as_records(squad_questions(path, answers ? Answers::required : Answers::ignored), "question");
      },
      unlocked);
}

}  // namespace

void bind_sources(nb::module_& module) {
  module.def("range", [](std::int64_t count, const std::string& file, const std::string& field) {
    return as_records(detail::indices(count, {.name = "range", .file = file}), field);
  });
  module.def("items", [](const nb::list& samples) {
    std::vector<Record> records;
    records.reserve(samples.size());
    for (const nb::handle sample : samples) records.push_back(record_from_python(sample));
    return items(std::move(records));
  });
  bind_file_sources(module);
  bind_text_sources(module);
  bind_data_sets(module);
}

}  // namespace millstream::python
