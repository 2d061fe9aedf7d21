// Which columns a source decodes, chunk by chunk, as its readers come and go.
#pragma once

#include <deque>
#include <mutex>

#include "connectors/endpoints.h"

namespace nostos {

/// Any thread may call it.
class DecodeChoice {
 public:
  using Opener = std::function<std::shared_ptr<const Decoder>(const DecodeSettings&)>;

  /// `whole` must outlive it.
  explicit DecodeChoice(const DecodeSettings& whole) : whole_(whole) {}

  void require(Demand demand);
  /// For a chunk that is about to be decoded. Followers will want the last rows of a file, however busy it is.
  const DecodeSettings& settingsFor(std::uint64_t bytesRead, bool isNearEnd);

  /// A decoder that goes by the settings of the Decoded that it is given.
  std::shared_ptr<const Decoder> adapting(std::shared_ptr<const Decoder> ofWhole, Opener open) const;

 private:
  bool isBusy(std::uint64_t bytesRead);

  const DecodeSettings& whole_;
  std::mutex mutex_;
  /// Chunks and decoders point at these, so none is ever dropped.
  std::deque<DecodeSettings> narrower_;
  const DecodeSettings* least_ = &whole_;
  std::vector<std::function<bool()>> followers_;

  /// The bytes that have come faster than is cheap to decode whole.
  double excess_ = 0;
  std::uint64_t bytesSeen_ = 0;
  std::int64_t seenAt_ = 0;
};

}  // namespace nostos
