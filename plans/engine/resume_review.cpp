#include "plans/engine/resume_review.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/endpoints.h"

namespace nostos {
namespace {

constexpr std::string_view kRemedy = "to read it from the beginning, use a new state directory";

void reviewNewSink(const PlannedNode& sink, bool isExhausted, Recovery& recovery) {
  const auto wasThere = [&](const SavedNode& saved) { return saved.identity.title == sink.identity.title; };
  for (const FileUse& file : sink.node->files) {
    std::error_code missing;
    if (file.kind != FileUse::Kind::Written || std::filesystem::file_size(file.path, missing) == 0 || missing) continue;
    if (isExhausted) {
      throw PlanError(sink.node->place,
                      fmt::format("the input had ended at the checkpoint, so this plan would only empty {}; {}",
                                  file.path, kRemedy));
    }
    if (std::ranges::any_of(recovery.checkpoint().nodes, wasThere))
      recovery.warn(fmt::format("the columns or the file of {} have changed, so it starts {} as a new sink would",
                                sink.identity.title, file.path));
  }
}

}  // namespace

void reviewResume(const PlannedNodes& plan, const std::vector<std::optional<NodeId>>& ids, const RunningPlan& running,
                  const std::set<NodeId>& endedSources, Recovery& recovery) {
  const std::vector<bool> exhausted =
      plan.exhausted([&](std::size_t source) { return ids[source] && endedSources.contains(*ids[source]); });
  bool editSeesNothing = false;
  for (std::size_t index = 0; index < plan.nodes.size(); ++index) {
    const PlannedNode& each = plan.nodes[index];
    if (!ids[index] || each.running) continue;
    if (each.node->sink && each.saved == nullptr) reviewNewSink(each, exhausted[index], recovery);
    if (!exhausted[index]) continue;
    editSeesNothing = editSeesNothing || (each.saved == nullptr && !each.identity.title.empty()) ||
                      (each.saved == nullptr && each.node->makeOperator && !onlyRenames(*each.node));
    const Source* source = running.nodes.at(*ids[index]).source;
    if (const std::uint64_t unread = source != nullptr ? source->unreadBytes() : 0; unread > 0) {
      recovery.warn(
          fmt::format("'{}' has grown by {} bytes since it was read to its end, and those are not read; {}, "
                      "and set follow=true for a file that grows",
                      each.node->source->name(), unread, kRemedy));
    }
  }
  if (editSeesNothing)
    recovery.warn(fmt::format("the input had ended at the checkpoint, so the edit gets no row; {}", kRemedy));
}

}  // namespace nostos
