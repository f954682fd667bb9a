#include "millstream/pipeline/detail/tags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "batch/sound_group.hpp"
#include "millstream/pipeline/zip.hpp"

namespace millstream::detail {
namespace {

void add_skipped(const Tag& tag, Notes& notes) {
  if (tag.notes)
    notes.skipped.insert(notes.skipped.end(), tag.notes->skipped.begin(), tag.notes->skipped.end());
}

/// A tag with the round and origin of `first`, and with `notes`.
Tag tag_like(const Tag& first, std::uint64_t id, std::exception_ptr error, Notes notes) {
  notes.file = first.origin.file;
  const auto kept = std::make_shared<const Notes>(std::move(notes));
  return {id, first.round, {kept->file, first.origin.line}, std::move(error), kept};
}

std::uint64_t joined_id(std::uint64_t id, std::uint64_t next) { return id * 0x9e3779b97f4a7c15 + next + 1; }

std::uint64_t id_of_all(std::span<const Tag* const> tags) {
  std::uint64_t id = 0;
  for (const Tag* tag : tags) id = joined_id(id, tag->id);
  return id;
}

bool is_whole_group(const Tag& tag) { return tag.notes && tag.notes->rows > 0; }

}  // namespace

void expect_skippable(const Tag& tag) {
  if (tag.error && is_whole_group(tag)) std::rethrow_exception(tag.error);
}

const std::exception_ptr& of_another_rank() {
  static const std::exception_ptr error = std::make_exception_ptr(Error("the sample is another rank's"));
  return error;
}

Tag group_tag(std::span<const Tag> rows, std::span<const Tag> aside, const Context& context) {
  Notes notes{.group = true};
  std::exception_ptr error;
  const auto add = [&](const Tag& tag) {
    const bool own = tag.error != of_another_rank();
    if (own) add_skipped(tag, notes);
    if (!tag.error || !own) {
      notes.rows += is_whole_group(tag) ? tag.notes->rows : 1;
    } else if (context.skipping && !is_whole_group(tag)) {
      notes.skipped.push_back(tag.error);
    } else if (!error) {
      error = tag.error;
    }
  };
  for (const Tag& tag : aside) add(tag);
  std::uint64_t id = 0;
  for (const Tag& tag : rows) {
    id = joined_id(id, tag.id);
    if (tag.error || tag.notes) {
      add(tag);
    } else {
      ++notes.rows;
    }
  }

  if (error) {
    notes.rows = std::max<std::uint64_t>(notes.rows, 1);
  } else if (notes.rows == 0 && context.share.ranks == 1) {
    error = notes.skipped.back();
    notes.skipped.pop_back();
  }
  return tag_like(rows.empty() ? aside.front() : rows.front(), id, error, std::move(notes));
}

Tag sound_group_tag(std::span<const Origin> rows, std::uint64_t round) {
  std::uint64_t id = 0;
  for (const Origin& row : rows) id = joined_id(id, row.line - 1);
  return tag_like({.round = round, .origin = rows.front()}, id, nullptr,
                  {.rows = rows.size(), .group = true});
}

Tag joined_tag(std::span<const Tag* const> parts) {
  const auto failed = std::ranges::find_if(parts, [](const Tag* tag) { return tag->error != nullptr; });
  const Tag& first = *parts.front();
  const Tag& deciding = failed != parts.end() ? **failed : first;
  if (std::ranges::none_of(parts, [](const Tag* tag) { return tag->notes != nullptr; }))
    return {id_of_all(parts), first.round, first.origin, deciding.error};

  Notes notes{.rows = deciding.notes ? deciding.notes->rows : 0};
  for (const Tag* part : parts) add_skipped(*part, notes);
  return tag_like(first, id_of_all(parts), deciding.error, std::move(notes));
}

Tag child_tag(const Tag& parent, std::uint64_t index) {
  const std::uint64_t id = derived(parent.id, index);
  if (!parent.notes || (parent.notes->rows == 0 && parent.notes->skipped.empty()))
    return {id, parent.round, parent.origin, nullptr, parent.notes};
  return tag_like(parent, id, nullptr, {});
}

void Salvage::keep(const Tag& tag) {
  if (tag.notes->skipped.empty()) return;
  skipped_.insert(skipped_.end(), tag.notes->skipped.begin(), tag.notes->skipped.end());
  last_ = tag;
}

void Salvage::hand_over(Tag& tag) {
  Notes notes{.rows = tag.notes ? tag.notes->rows : 0, .skipped = std::exchange(skipped_, {})};
  add_skipped(tag, notes);
  tag = tag_like(tag, tag.id, tag.error, std::move(notes));
  last_.reset();
}

std::optional<Tag> Salvage::rest() {
  if (!last_) return std::nullopt;
  const std::exception_ptr error = skipped_.back();
  skipped_.pop_back();
  return tag_like(*last_, last_->id, error, {.skipped = skipped_});
}

void expect_aligned(std::span<const Tag* const> next, std::uint64_t count) {
  const auto longer = std::ranges::find_if(next, [](const Tag* tag) { return tag != nullptr; });
  if (longer == next.end()) return;
  throw Error(
      (*longer)->origin, {},
      fmt::format("input {} ended after {} samples, but input {} has more",
                  std::ranges::find(next, nullptr) - next.begin() + 1, count, longer - next.begin() + 1),
      "zip_shortest stops with the shortest input");
}

}  // namespace millstream::detail
