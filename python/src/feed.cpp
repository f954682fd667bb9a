#include "feed.hpp"

#include <utility>

namespace millstream::python {

Feed::Feed(const AnyReader& reader, const OpenOptions& options) {
  const auto open = [&]<class T>(const Reader<T>& typed) {
    std::unique_ptr<detail::Execution> execution = detail::execute(node_of(typed), options);
    execution_ = execution.get();
    next_ = [run = std::make_shared<Run<T>>(std::move(execution))]() -> std::optional<Item> {
      auto place = run->begin();
      if (place == run->end()) return std::nullopt;
      Item item = std::move(*place);
      ++place;
      return item;
    };
  };
  std::visit(open, reader);
}

std::optional<Item> Feed::fetch() {
  const std::scoped_lock lock(consumer_);
  return next_ ? next_() : std::nullopt;
}

std::optional<Position> Feed::position() {
  const std::scoped_lock lock(consumer_);
  return next_ ? std::optional(execution_->ledger().position()) : std::nullopt;
}

Closing::Closing(std::shared_ptr<Feed> feed, bool hurried)
    : deadline_(std::chrono::steady_clock::now() + std::chrono::milliseconds(hurried ? 100 : 500)) {
  feed->execution().cancel();
  std::packaged_task<void()> destroy([feed = std::move(feed)] {
    std::unique_lock lock(feed->consumer_);
    const auto run = std::exchange(feed->next_, nullptr);
    lock.unlock();
  });
  done_ = destroy.get_future();
  thread_ = std::thread(std::move(destroy));
}

Closing::~Closing() {
  if (done_.wait_until(deadline_) == std::future_status::ready) {
    thread_.join();
  } else {
    thread_.detach();
  }
}

}  // namespace millstream::python
