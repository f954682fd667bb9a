// One pass over a chain, as _loader.py drives it.

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <list>
#include <set>
#include <utility>

#include "arrays.hpp"
#include "feed.hpp"
#include "interpreter.hpp"
#include "millstream/pipeline/detail/batch_offer.hpp"
#include "millstream/pipeline/detail/node.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "millstream/pipeline/quarantine.hpp"
#include "profile.hpp"
#include "samples.hpp"

namespace millstream::python {
namespace {

bool is_empty_share(const Item& item) {
  const auto* batch = std::get_if<Batch>(&item);
  return batch != nullptr ? batch->size() == 0 : is_empty_group(std::get<Record>(item));
}

/// Reads the options that _loader.py gives.
OpenOptions open_options_from(const nb::dict& given) {
  OpenOptions options{
      .seed = nb::cast<std::uint64_t>(given["seed"]),
      .pass = nb::cast<std::uint64_t>(given["epoch"]),
      .threads = nb::cast<int>(given["threads"]),
      .chunk_size = nb::cast<std::size_t>(given["chunk_size"]),
      .memory = nb::cast<std::size_t>(given["memory"]),
      .share = {nb::cast<int>(given["rank"]), nb::cast<int>(given["ranks"])},
      .timeline = nb::cast<bool>(given["timeline"]),
      .on_error = choice<OnError>("on_error", nb::cast<std::string>(given["on_error"]), {"fail", "skip"}),
      .max_skipped = nb::cast<double>(given["max_skipped"]),
      .stall_after = std::chrono::milliseconds(nb::cast<std::int64_t>(given["stall_milliseconds"]))};
  if (!given["position"].is_none()) options.from = Position::parse(nb::cast<std::string>(given["position"]));
  if (!given["quarantine"].is_none())
    options.on_skip = quarantine(nb::cast<std::filesystem::path>(given["quarantine"]));
  if (!given["on_skip"].is_none()) {
    options.on_skip = [function = share(given["on_skip"])](const Error& error) {
      in_python([&] { call(function.get(), error_to_python(error)); });
    };
  }
  options.on_warning = [function = share(given["on_warning"])](const std::string& warning) {
    in_python([&] { call(function.get(), text_to_python(warning)); });
  };
  options.on_wait = [function = share(given["on_wait"])] {
    attend_to_signals();
    in_python([&] { call(function.get()); });
  };
  options.phrasebook = phrasebook_for(nb::cast<std::optional<int>>(given["data_loader_workers"]),
                                      nb::cast<bool>(given["ready_made"]));
  return options;
}

/// It may ask a server about the sources' files.
detail::Ledger ledger_of(const AnyReader& reader, const OpenOptions& options) {
  const WithoutGil unlocked;
  return {std::visit([](const auto& typed) { return node_of(typed)->identity; }, reader), options};
}

/// It outlives its run, to tell the position and the profile after the loop has been left. The GIL guards
/// its members.
class Epoch {
 public:
  Epoch(AnyReader reader, const nb::dict& options)
      : reader_(std::move(reader)),
        options_(open_options_from(options)),
        fresh_{.seed = options_.seed, .pass = options_.pass},
        unopened_(ledger_of(reader_, fresh_)),
        start_(options_.from) {
    if (start_) reached_ = *start_;
    {
      const WithoutGil unlocked;
      feed_ = std::make_shared<Feed>(reader_, options_);
    }
    all().insert(this);
  }
  Epoch(const Epoch&) = delete;
  Epoch& operator=(const Epoch&) = delete;
  ~Epoch() {
    all().erase(this);
    close(false);
  }

  /// None at the end.
  nb::object next(bool as_numpy) {
    if (getpid() != process_) {
      throw RunFault("this iterator belongs to the process that this one was forked from",
                     "call iter on the loader again");
    }
    latest_.reset();
    std::optional<Item> item;
    while (!item) {
      item = fetch(feed_);
      release_dropped();
      if (!item || !feed_ || feed_->execution().cancelled()) {
        finished_ = !item && feed_ && !feed_->execution().cancelled();
        return nb::none();
      }
      const Position after = counted();
      if (is_empty_share(*item)) item = share_of_another_rank(after.items - 1);
      reached_ = after;
    }
    if (const auto* record = std::get_if<Record>(&*item)) return record_to_python(*record);
    return batch_to_python(latest_.emplace(std::get<Batch>(std::move(*item))), as_numpy);
  }

  void cancel() {
    if (is_running()) feed_->execution().cancel();
  }

  void close(bool hurried) {
    std::list<Closing> closings;
    begin_closing(closings, hurried);
    finish(closings);
  }

  /// For the interpreter's exit.
  static void close_all() {
    std::list<Closing> closings;
    for (Epoch* epoch : all()) epoch->begin_closing(closings, true);
    finish(closings);
    lock_out_threads();
  }

  /// The place after the last item that was delivered.
  Position position() {
    if (!start_) start_ = fingerprints();
    Position position = *start_;
    position.items = reached_.items;
    position.samples = reached_.samples;
    position.skipped = reached_.skipped;
    return position;
  }

  std::uint64_t items() const { return reached_.items; }
  bool finished() const { return finished_; }

  Profile profile() const {
    if (!is_running()) return last_profile_;
    Profile profile = feed_->execution().profile();
    // To the engine, waiting for a map to give the GIL back looks like a slow step of the loop.
    const double waited = std::min(gil_wait_.count(), profile.consumer.asleep_seconds);
    profile.consumer.asleep_seconds -= waited;
    profile.consumer.starved_seconds += waited;
    return profile;
  }

  nb::list origins() const {
    nb::list origins;
    if (!latest_) return origins;
    for (const Origin& origin : latest_->origins()) origins.append(text_to_python(to_string(origin)));
    return origins;
  }

 private:
  static std::set<Epoch*>& all() {
    static auto* epochs = new std::set<Epoch*>();  // Never destroyed, since an epoch may outlast main.
    return *epochs;
  }

  /// It takes a copy, since another thread may close the epoch meanwhile.
  // NOLINTNEXTLINE(performance-unnecessary-value-param)
  std::optional<Item> fetch(std::shared_ptr<Feed> feed) {
    std::optional<Item> item;
    std::chrono::steady_clock::time_point fetched;
    {
      const WithoutGil unlocked;
      if (feed) item = feed->fetch();
      fetched = std::chrono::steady_clock::now();
    }
    gil_wait_ += std::chrono::steady_clock::now() - fetched;
    return item;
  }

  static void finish(std::list<Closing>& closings) {
    if (closings.empty()) return;
    {
      const WithoutGil unlocked;
      closings.clear();
    }
    release_dropped();
  }

  bool is_running() const { return feed_ && getpid() == process_; }

  void begin_closing(std::list<Closing>& closings, bool hurried) {
    latest_.reset();
    if (is_running()) {
      last_profile_ = profile();
      closings.emplace_back(std::move(feed_), hurried);
    } else if (feed_) {
      // Its threads did not come along into this process, so it can never be destroyed.
      static auto* inherited = new std::vector<std::shared_ptr<Feed>>();
      inherited->push_back(std::move(feed_));
    }
  }

  /// The run's counts. Its own position would also take the fingerprints, which can mean reading a list.
  Position counted() const {
    const detail::Ledger& ledger = feed_->execution().ledger();
    Position counts = options_.from.value_or(Position());
    counts.items += ledger.items();
    counts.samples += ledger.samples() + ledger.skipped();
    counts.skipped += ledger.skipped() * options_.share.ranks;
    return counts;
  }

  Position fingerprints() {
    const std::shared_ptr<Feed> feed = is_running() ? feed_ : nullptr;
    const WithoutGil unlocked;
    if (std::optional<Position> position = feed ? feed->position() : std::nullopt) return *position;
    const std::scoped_lock lock(unopened_mutex_);
    return unopened_.position();
  }

  /// A trainer's ranks wait for each other in every step, so one whose share of a batch is empty takes a
  /// copy of the first that is not. If all are empty, every rank finds that, and goes without.
  std::optional<Item> share_of_another_rank(std::uint64_t index) {
    OpenOptions options = options_;
    options.from = position();
    options.from->items = index;
    options.on_skip = [](const Error&) {};
    for (options.share.rank = 0; options.share.rank < options.share.ranks; ++options.share.rank) {
      if (options.share.rank == options_.share.rank) continue;
      const WithoutGil unlocked;
      const auto feed = std::make_shared<Feed>(reader_, options);
      std::optional<Item> item;
      std::exception_ptr failure;
      try {
        item = feed->fetch();
      } catch (...) {
        failure = std::current_exception();
      }
      const Closing closing(feed);
      if (failure) std::rethrow_exception(failure);
      if (item && !is_empty_share(*item)) return item;
    }
    return std::nullopt;
  }

  pid_t process_ = getpid();
  AnyReader reader_;
  OpenOptions options_;
  OpenOptions fresh_;
  std::mutex unopened_mutex_;
  detail::Ledger unopened_;        // Takes the fingerprints once the run is gone.
  std::optional<Position> start_;  // For its fingerprints.
  Position reached_;               // For its counts.
  bool finished_ = false;
  std::shared_ptr<Feed> feed_;
  std::optional<Batch> latest_;
  Profile last_profile_;
  std::chrono::duration<double> gil_wait_{};  // After each fetch.
};

/// The number of samples, failed ones included. The maps at the end of the chain do not run.
std::uint64_t count_samples(const Records& reader) {
  detail::Chain chain = node_of(reader);
  if (const auto* offer = detail::offered<detail::BatchOffer>(chain)) return offer->samples;
  while (chain->apply() != nullptr) chain = detail::Chain(chain->inputs.front());
  const auto execution = detail::execute(chain, {.on_wait = attend_to_signals});
  detail::Port port;
  for (; !port.ready(); port.load(detail::ChunkOf<Record>::make(0))) {
    attend_to_signals();
    execution->fill(port);
  }
  port.has_slot();  // It throws what has broken the source off.
  return execution->profile().stages.back().items;
}

}  // namespace

void bind_epoch(nb::module_& module) {
  detail::attend_while_waiting([] {
    if (gettid() == getpid()) attend_to_signals();  // Only the main thread is told of them.
  });
  nb::class_<Epoch>(module, "Epoch")
      .def(nb::init<Records, const nb::dict&>())
      .def(nb::init<Batches, const nb::dict&>())
      .def("next", &Epoch::next)
      .def("cancel", &Epoch::cancel)
      .def("close", &Epoch::close)
      .def("items", &Epoch::items)
      .def("finished", &Epoch::finished)
      .def("origins", &Epoch::origins)
      .def("position", [](Epoch& epoch) { return to_string(epoch.position()); })
      .def("profile", [](const Epoch& epoch) { return profile_to_python(epoch.profile()); });
  module.def("count", count_samples, nb::call_guard<WithoutGil>());
  module.def("available_cores", available_cores);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(Epoch::close_all));
}

}  // namespace millstream::python
