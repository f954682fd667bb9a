#pragma once

#include <concepts>
#include <coroutine>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "millstream/pipeline/detail/bytes.hpp"
#include "millstream/pipeline/reader.hpp"

namespace millstream {

/// The return type of a coroutine that emits slots with `co_yield`. It only really suspends when a
/// chunk is full or an input is empty, so most steps cost a comparison. What it throws ends the run,
/// after the slots that it has emitted.
template <class T>
class Sequence : public detail::Machine {
 public:
  using Sample = T;
  using Machine::Machine;

  class promise_type final : public detail::MachineState {
   public:
    Sequence get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this), *this}; }
    std::suspend_always initial_suspend() const noexcept { return {}; }
    std::suspend_always final_suspend() const noexcept { return {}; }
    void return_void() const {}
    void unhandled_exception() { failure = std::current_exception(); }

    auto yield_value(Slot<T>&& slot) {
      struct SuspendIf : std::suspend_always {
        bool full;
        bool await_ready() const noexcept { return !full; }
      };
      if (emitted == 0) {
        chunk_->tags.reserve(room);
        chunk_->values.reserve(room);
      }
      chunk_->bytes += detail::bytes_of(slot);
      chunk_->values.push_back(std::move(slot.value));
      chunk_->tags.push_back(std::move(slot.tag));
      return SuspendIf{{}, ++emitted >= room || context->is_stopped()};
    }

    std::shared_ptr<detail::Chunk> flush() override {
      emitted = 0;
      return std::exchange(chunk_, std::make_shared<detail::ChunkOf<T>>());
    }

   private:
    std::shared_ptr<detail::ChunkOf<T>> chunk_ = std::make_shared<detail::ChunkOf<T>>();
  };
};

/// One input of a sequence. `co_await input` gives its next slot, or nothing at its end.
template <class T>
class Input {
 public:
  Input(detail::Port& port, const detail::Context& context) : port_(&port), context_(&context) {}

  bool await_ready() const { return port_->ready() && !context_->is_stopped(); }
  template <class Promise>
  void await_suspend(std::coroutine_handle<Promise> sequence) const {
    sequence.promise().awaited = port_;
  }
  std::optional<Slot<T>> await_resume() const { return port_->take<T>(); }

 private:
  detail::Port* port_;
  const detail::Context* context_;
};

/// A serial stage, for work that holds, drops or reorders samples. `body` is a coroutine that takes an
/// Input for each reader and then, if it wants one, a Random. Its captures outlive every run.
///
///     sequence("every_other", [](Input<int> input) -> Sequence<int> {
///       while (auto slot = co_await input) {
///         co_yield std::move(*slot);
///         co_await input;
///       }
///     }, numbers);
template <class Body, class... T>
auto sequence(const std::string& name, Body body, const Reader<T>&... readers) {
  constexpr bool draws = !std::invocable<const Body&, Input<T>...>;
  auto start = [body = std::move(body)](detail::Context& context, std::span<detail::Port> ports) {
    return [&]<std::size_t... index>(std::index_sequence<index...>) {
      if constexpr (draws) {
        return body(Input<T>(ports[index], context)..., context.random());
      } else {
        return body(Input<T>(ports[index], context)...);
      }
    }(std::index_sequence_for<T...>());
  };
  using Started = std::invoke_result_t<decltype(start), detail::Context&, std::span<detail::Port>>;
  return Reader<typename Started::Sample>(
      {.name = name, .inputs = {node_of(readers)...}, .random = draws, .start = std::move(start)});
}

}  // namespace millstream
