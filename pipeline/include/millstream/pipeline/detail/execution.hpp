#pragma once

#include <memory>

#include "millstream/pipeline/detail/ledger.hpp"
#include "millstream/pipeline/detail/node_kinds.hpp"
#include "millstream/pipeline/open_options.hpp"
#include "millstream/pipeline/profile.hpp"

namespace millstream::detail {

/// One pass over a chain, running as a flow graph.
class Execution {
 public:
  /// Stops the work and waits for the calls in progress.
  virtual ~Execution() = default;

  /// Waits until `port` is ready. A cancelled run ends the port.
  virtual void fill(Port& port) = 0;

  // These three are safe on any thread.
  virtual void cancel() = 0;
  virtual const std::atomic<bool>& cancelled() const = 0;
  virtual Profile profile() const = 0;

  /// The consumer's account of the pass.
  virtual Ledger& ledger() = 0;
};

std::unique_ptr<Execution> execute(Chain chain, const OpenOptions& options);

}  // namespace millstream::detail
