#pragma once

#include <concepts>
#include <coroutine>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "millstream/pipeline/detail/boxed.hpp"
#include "millstream/pipeline/reader.hpp"

namespace millstream {

/// The return type of the coroutine behind a `source` or a `sequence`, which emits slots with `co_yield`. An
/// exception that leaves the coroutine ends the run, after the slots that were emitted before it.
///
/// Slots travel to the next stage in chunks, so most `co_yield`s do not suspend. Before a call that may wait
/// for long, write `co_await std::suspend_always()` to send on the slots that were emitted so far.
template <class T>
class Sequence : public detail::Machine {
 public:
  using Sample = T;
  using Machine::Machine;

  /// Internal: the coroutine's promise, which only the compiler uses.
  class promise_type final : public detail::MachineState {
   public:
    Sequence get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this), *this}; }
    std::suspend_always initial_suspend() const noexcept { return {}; }
    std::suspend_always final_suspend() const noexcept { return {}; }
    void return_void() const {}
    void unhandled_exception() { failure = std::current_exception(); }

    detail::SuspendIf yield_value(Slot<T>&& slot) {
      return yield_value(detail::SlotRef<T>{slot.tag, slot.value});
    }
    detail::SuspendIf yield_value(detail::SlotRef<T> slot) {
      if (emitted == 0) begin_chunk(detail::ChunkOf<T>::make(room));
      std::optional<T>& value = static_cast<detail::ChunkOf<T>&>(*chunk).values.emplace_back();
      return emit(slot.tag, slot.value ? detail::bytes_of(value.emplace(std::move(*slot.value))) : 0);
    }

    std::shared_ptr<detail::Chunk> flush() override {
      return std::exchange(emitted, 0) > 0 ? std::move(chunk) : detail::ChunkOf<T>::make(0);
    }
  };
};

namespace detail {

/// Awaits a slot at a port, or its end, and takes nothing.
class Ready {
 public:
  Ready(Port& port, const Context& context) : port_(&port), context_(&context) {}

  bool await_ready() const { return port_->ready() && !context_->stop.stop_requested(); }
  template <class Promise>
  void await_suspend(std::coroutine_handle<Promise> sequence) const {
    sequence.promise().awaited = port_;
  }
  void await_resume() const {}

  friend const Context& context_of(const Ready& input) { return *input.context_; }
  friend Port& port_of(const Ready& input) { return *input.port_; }
  /// Makes the next `co_await` open the input anew, at `window`.
  friend void reopen(const Ready& input, Window window) { *input.port_ = Port(window); }

 private:
  Port* port_;
  const Context* context_;
};

/// The same, and tells which of the two came. `Port::next` then gives the slot without moving it.
class More : public Ready {
 public:
  explicit More(const Ready& input) : Ready(input) {}

  bool await_resume() const { return port_of(*this).has_slot(); }
};

}  // namespace detail

/// One input of a `sequence` stage. `co_await input` gives the input's next Slot as a `std::optional`, which
/// is empty at the end. The stages behind an input start when it is first awaited.
template <class T>
class Input : public detail::Ready {
 public:
  using Ready::Ready;

  std::optional<Slot<T>> await_resume() const {
    detail::Port& port = port_of(*this);
    if (!port.has_slot()) return std::nullopt;
    return std::optional<Slot<T>>(std::in_place, port.next<T>());
  }
};

namespace detail {

/// The reader that `make(head, start)` gives for the coroutine `body(inputs(context, ports)...)`, which gets
/// a Random at the end if it takes one.
template <class Make, class Body, class... MakeInput>
auto serial_stage(NodeHead&& head, const Make& make, Body body, const MakeInput&... inputs) {
  constexpr bool draws =
      !std::invocable<const Body&, std::invoke_result_t<MakeInput, Context&, std::span<Port>>...>;
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of moved closures.
  auto start = [body = std::move(body), inputs...](Context& context, std::span<Port> ports) {
    if constexpr (draws) {
      return body(inputs(context, ports)..., context.random());
    } else {
      return body(inputs(context, ports)...);
    }
  };
  using Closure = decltype(start);
  using Result = typename std::invoke_result_t<Closure, Context&, std::span<Port>>::Sample;
  head.random = draws;
  head.makeup = makeup_of<Result>();
  head.key = key_at<Result>;
  const auto call = [](const void* box, Context& context, std::span<Port> ports) -> Machine {
    return (*static_cast<const Closure*>(box))(context, ports);
  };
  return Reader<Result>(make(std::move(head), BoundStart{boxed(std::move(start)), call}));
}

/// For `serial_stage`.
struct MakeSequence {
  Chain operator()(NodeHead&& head, BoundStart start) const {
    return sequence_chain(std::move(head), SequenceNode(sequence), inputs, std::move(start));
  }

  const SequenceNode& sequence;
  std::vector<Chain> inputs;
};

template <class T>
struct InputAt {
  Input<T> operator()(Context& context, std::span<Port> ports) const { return {ports[index], context}; }
  std::size_t index;
};

/// `body` takes an Input for each reader.
template <class Body, class... T>
auto add_sequence(NodeHead&& head, const SequenceNode& sequence, Body body, const Reader<T>&... readers) {
  return [&]<std::size_t... index>(std::index_sequence<index...>) {
    return serial_stage(std::move(head), MakeSequence{sequence, {node_of(readers)...}}, std::move(body),
                        InputAt<T>{index}...);
  }(std::index_sequence_for<T...>());
}

/// `body` takes a vector of Inputs.
template <class Body, class T>
auto add_sequence(NodeHead&& head, const SequenceNode& sequence, Body body,
                  const std::vector<Reader<T>>& readers) {
  MakeSequence make{sequence};
  for (const Reader<T>& reader : readers) make.inputs.push_back(node_of(reader));
  return serial_stage(std::move(head), make, std::move(body), [](Context& context, std::span<Port> ports) {
    std::vector<Input<T>> inputs;
    inputs.reserve(ports.size());
    for (Port& port : ports) inputs.emplace_back(port, context);
    return inputs;
  });
}

}  // namespace detail

/// Makes a reader from a serial stage of your own, with the given name, version and blocking. `body` is a
/// coroutine that takes an Input for each reader, optionally followed by a Random, and returns a Sequence. It
/// starts anew for each pass, and should pass failed slots on.
template <class Body, class... T>
auto sequence(const StageOptions& options, Body body, const Reader<T>&... readers) {
  return detail::add_sequence(detail::head_of(options), {}, std::move(body), readers...);
}

/// Makes a reader from a serial stage of your own, for work that holds, drops or reorders samples. `body` is
/// a coroutine that takes an Input for each reader, optionally followed by a Random, and returns a Sequence.
/// It starts anew for each pass, and its captures outlive every run.
///
/// Pass failed slots on, and keep the slots that you hold back in a Buffer. The stage needs no code for
/// resuming, because the engine replays its inputs.
///
///     sequence("every_other", [](Input<int> input) -> Sequence<int> {
///       while (auto slot = co_await input) {
///         co_yield std::move(*slot);
///         co_await input;
///       }
///     }, numbers);
template <detail::Name Name, class Body, class... T>
auto sequence(const Name& name, Body body, const Reader<T>&... readers) {
  return sequence(StageOptions{.name = std::string(name)}, std::move(body), readers...);
}

}  // namespace millstream
