#include <any>
#include <limits>
#include <vector>

#include "ctr/ctr_text.hpp"
#include "group_tags.hpp"
#include "millstream/datasets/ctr.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/pipeline/detail/slab.hpp"
#include "millstream/readers/detail/line_reader.hpp"
#include "millstream/readers/detail/text.hpp"

// A line is parsed in about the time that its slot takes from one sequence to the next. So here the lines of
// a file are shuffled and grouped as text, by one sequence, and get their slots on the thread that collates
// them.
namespace millstream {
namespace {

/// The lines of one batch.
struct LineGroup {
  struct Row {
    std::uint64_t line;
    std::size_t length;
  };

  void add(std::uint64_t line, std::span<const char> contents) {
    rows.push_back({line, contents.size()});
    text.append(contents.data(), contents.size());
  }
  std::size_t bytes() const { return text.size() + rows.size() * sizeof(Row); }

  Share share;
  std::vector<Row> rows;
  std::string text;
};

/// Parses the lines that are this rank's and gives each to `take`, or else its error to its tag.
template <class Take>
void parse_rows(const detail::CtrFile& file, const LineGroup& group, detail::GroupTags& tags,
                const Take& take) {
  const bool is_ascii = detail::is_ascii(group.text);
  const char* text = group.text.data();
  for (const auto& [number, length] : group.rows) {
    const std::string_view line(std::exchange(text, text + length), length);
    Tag& row = tags.add(number);
    if (row.error) continue;
    const char* stage = "text_lines";
    try {
      if (!is_ascii) detail::check_text(line);
      stage = "ctr_lines";
      take(file.parse(line));
    } catch (const Error&) {  // Only checking and parsing throw one, so no column has half a row.
      row.error = detail::blame(row.origin, stage);
    }
  }
}

/// What `shuffle` and the gathering half of `batch` do to slots, with the same draws and the same memory
/// limit.
class LineGrouper {
 public:
  LineGrouper(const detail::Context& context, const CtrBatchOptions& options, Random random)
      : options_(options),
        random_(random),
        for_shuffle_(context.reserve(options.shuffle)),
        for_group_(context.reserve(options.batch_size)),
        group_{context.share} {}

  void add(std::uint64_t line, std::string_view text) {
    if (held_.size() + 1 < options_.shuffle) {
      held_.push_back({line, detail::CtrLine(text)});
    } else if (const std::size_t place = random_.below(options_.shuffle); place < held_.size()) {
      release(held_[place]);
      held_[place].line = line;
      held_[place].text.assign(text);
    } else {
      return add_to_group(line, text);
    }
    held_bytes_ += sizeof(Held) + text.size();
    for_shuffle_.cover(held_bytes_, held_.size());
  }

  /// At the end of the file, moves one more line to the group. False if there is none.
  bool drain() {
    if (held_.empty()) return false;
    Held& drawn = held_[random_.below(held_.size())];
    release(drawn);
    drawn = std::move(held_.back());
    held_.pop_back();
    return true;
  }

  std::size_t rows() const { return group_.rows.size(); }

  Slot<LineGroup> seal(Source<LineGroup>& source) {
    LineGroup next{group_.share};
    next.rows.reserve(group_.rows.size());
    next.text.reserve(group_.text.size() + group_.text.size() / 8);
    return source.slot(group_.rows.front().line, [&] { return std::exchange(group_, std::move(next)); });
  }

  /// Throws the error that the unfinished group would fail with, if it would.
  void throw_first_error(const detail::CtrFile& file, const detail::Context& context) const {
    if (rows() == 0) return;
    Tag tag{.origin = {file.path}};
    detail::GroupTags tags(tag, rows(), group_.share);
    parse_rows(file, group_, tags, [](const CtrSample&) {});
    tags.seal(context);
  }

 private:
  struct Held {
    std::uint64_t line;
    detail::CtrLine text;
  };

  void release(const Held& held) {
    held_bytes_ -= sizeof(Held) + held.text.size();
    add_to_group(held.line, held.text);
  }

  void add_to_group(std::uint64_t line, std::span<const char> text) {
    group_.add(line, text);
    // One group is filled while another is parsed, and collated into a third copy.
    for_group_.cover(3 * (group_.bytes() + rows() * sizeof(Tag)), rows());
  }

  CtrBatchOptions options_;
  Random random_;
  detail::Reservation for_shuffle_;
  detail::Reservation for_group_;
  std::vector<Held> held_;
  std::size_t held_bytes_ = 0;
  LineGroup group_;
};

Reader<LineGroup> line_groups(const detail::CtrFile& file, const CtrBatchOptions& options) {
  const auto body = [file, options](Source<LineGroup> source, Random random) -> Sequence<LineGroup> {
    detail::LineReader lines(file.path, {}, source.stop());
    LineGrouper grouper(context_of(source), options, random);
    try {
      while (const auto line = lines.next()) {
        if (!detail::is_blank(*line)) grouper.add(lines.origin().line, *line);
        if (grouper.rows() == options.batch_size) co_yield grouper.seal(source);
        if (!lines.has_line()) co_await std::suspend_always();
      }
    } catch (...) {
      grouper.throw_first_error(file, context_of(source));
      throw;
    }
    while (grouper.drain()) {
      if (grouper.rows() == options.batch_size) co_yield grouper.seal(source);
    }
    if (grouper.rows() > 0) co_yield grouper.seal(source);
  };
  return detail::add_source<LineGroup>(
      {.divides = true}, file.source_options(detail::version_of(options.shuffle, options.batch_size)), body);
}

template <Element E>
Tensor flat(std::vector<E> values) {
  const auto size = std::ssize(values);
  return Tensor::from(std::move(values), {size});
}

/// A sparse column that grows by rows.
class CsrRows {
 public:
  /// It has room for `items` in all.
  CsrRows(std::size_t rows, std::size_t items) {
    offsets_.reserve(rows + 1);
    indices_.reserve(items);
  }

  void add(std::span<const std::int32_t> indices) {
    indices_.insert(indices_.end(), indices.begin(), indices.end());
    offsets_.push_back(static_cast<std::int32_t>(indices_.size()));
  }
  std::size_t items() const { return indices_.size(); }

  Column column(std::string name, std::vector<float> values, std::int32_t width) && {
    if (items() > std::numeric_limits<std::int32_t>::max())
      throw Error("a column has more values than int32 offsets can count", "use a smaller batch");
    return {flat(std::move(values)),
            std::move(name),
            Layout::sparse,
            flat(std::move(offsets_)),
            flat(std::vector<std::int32_t>()),
            flat(std::move(indices_)),
            width};
  }

 private:
  std::vector<std::int32_t> offsets_{0};
  std::vector<std::int32_t> indices_;
};

/// Makes `tag` that of a group of the lines' slots, and collates those that are sound.
Batch parse_group(const detail::CtrFile& file, const LineGroup& group, Tag& tag,
                  const detail::Context& context) {
  const std::size_t rows = group.rows.size();
  const std::size_t items = group.text.size() / 6;  // A guess.
  detail::GroupTags tags(tag, rows, group.share);
  CsrRows deep(rows, items);
  CsrRows wide(rows, items);
  std::vector<float> values;
  std::vector<float> clicks;
  values.reserve(items);
  clicks.reserve(rows);

  parse_rows(file, group, tags, [&](const CtrSample& sample) {
    deep.add(sample.deep);
    wide.add(sample.wide);
    values.insert(values.end(), sample.values.begin(), sample.values.end());
    clicks.push_back(sample.click);
  });

  const std::span<const Tag> sound = tags.seal(context);
  std::vector<float> ones(deep.items(), 1);
  const Tensor none = flat(std::vector<std::int32_t>());
  return detail::collate_whole(sound,
                               {std::move(deep).column("dnn_input", std::move(ones), file.dimensions.deep),
                                std::move(wide).column("lr_input", std::move(values), file.dimensions.wide),
                                {flat(std::move(clicks)), "click", Layout::dense, none, none, none}},
                               context);
}

}  // namespace

Reader<Batch> ctr_batches(const Reader<CtrSample>& samples, const CtrBatchOptions& options) {
  const auto shuffled = shuffle(options.shuffle);  // These check the sizes.
  const auto batched = batch(options.batch_size);
  const detail::Node& last = *node_of(samples);
  const auto* file = std::any_cast<detail::CtrFile>(&last.offer);
  if (file == nullptr) return samples | shuffled | batched | prefetch(options.device);

  return detail::add_map(
             line_groups(*file, options), {.name = last.name, .version = last.version},
             [file = *file](const LineGroup& group, auto& tag, const detail::Context& context) -> Batch {
               return parse_group(file, group, tag, context);
             }) |
         prefetch(options.device);
}

}  // namespace millstream
