#include "connectors/file_reading/file_blocks.h"

namespace nostos {

FileBlocks::FileBlocks(RecordSource& source, std::shared_ptr<InputFile> file, Place from)
    : file_(std::move(file)),
      end_(from),
      origin_(std::make_shared<RecordOrigin>(RecordOrigin{file_->name(), from.offset, from.lines})),
      cutter_(source, feed_, origin_) {
  origin_->collect = [this, &source](Decoded& decoded) {
    const Place begin = end_;
    const SourcePlan& plan = source.plan();
    plan.input.times.settle(decoded, end_.latest,
                            plan.sorts ? std::nullopt : std::optional(plan.input.source.timing().lag));
    origin_->number(decoded);
    end_ = {origin_->offset, origin_->lines, end_.latest};
    blocks.push_back({begin, std::move(decoded)});
  };
}

bool FileBlocks::read(std::size_t bytes) {
  thread_local Buffer<char> room;
  room.resize(bytes);
  const std::optional<std::size_t> count = file_->read({room.data(), bytes});
  return !count || (*count > 0 && cutter_.add({room.data(), *count}));
}

}  // namespace nostos
