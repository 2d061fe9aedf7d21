#include "plans/engine/recovery.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace nostos {

Recovery::Recovery(Checkpoint checkpoint) : checkpoint_(std::move(checkpoint)) {
  for (const SavedNode& node : checkpoint_.nodes) {
    if (!node.identity.key.empty()) candidates_.emplace(node.identity.key, &node);
    // A result's key has its whole path, which changes when the folder is moved.
    if (node.identity.key.empty() || node.identity.title.ends_with("(RESULT)"))
      candidates_.emplace(node.identity.spelling, &node);
  }
}

std::uint64_t Recovery::generationOf(const std::string& query) const {
  const auto& generations = checkpoint_.generations;
  if (const auto found = generations.find(query); found != generations.end()) return found->second;
  std::uint64_t next = 0;
  for (const auto& entry : generations) next = std::max(next, entry.second + 1);
  return next;
}

bool Recovery::fits(const SavedNode& saved, const PlannedNode& wanted, Likeness likeness,
                    std::uint64_t generation) const {
  const NodeIdentity& was = saved.identity;
  const NodeIdentity& is = wanted.identity;
  if (!was.key.empty() && was.form != is.form && !wanted.node->earlierForms.contains(was.form)) return false;
  if (!was.key.empty() && was.columns != is.columns) return false;
  const auto claims = claims_.find(&saved);
  // A source outlives the query that declared it.
  if (likeness == Likeness::SpellingOfOtherGeneration)
    return wanted.node->source && was.spelling == is.spelling && claims == claims_.end();
  if (!saved.generations.contains(generation) || (claims != claims_.end() && claims->second.contains(generation)))
    return false;
  return likeness == Likeness::Spelling ? was.spelling == is.spelling
                                        : likeness == Likeness::Key || was.title == is.title;
}

void Recovery::tryClaim(PlannedNode& wanted, Likeness likeness, std::uint64_t generation) {
  for (const std::string* name : {&wanted.identity.key, &wanted.identity.spelling}) {
    const auto [first, last] = candidates_.equal_range(*name);
    for (auto entry = first; entry != last && !wanted.running && wanted.saved == nullptr; ++entry) {
      const SavedNode& saved = *entry->second;
      if (!fits(saved, wanted, likeness, generation)) continue;
      claims_[&saved].insert(generation);
      wanted.saved = &saved;
      wanted.continues = true;
      wanted.identity.folder = saved.identity.folder;
      if (wanted.node->earlierForms.contains(saved.identity.form)) wanted.identity.form = saved.identity.form;
    }
  }
}

void Recovery::inheritQueue(PlannedNode& sink, std::uint64_t generation) {
  for (const SavedNode& saved : checkpoint_.nodes) {
    const bool isSame = saved.identity.title == sink.identity.title && saved.identity.form == sink.identity.form;
    if (sink.saved == nullptr && isSame && saved.generations.contains(generation) &&
        claims_[&saved].insert(generation).second)
      sink.saved = &saved;
  }
}

void Recovery::claim(PlannedNodes& plan, std::uint64_t generation) {
  constexpr std::array kClosestFirst{Likeness::Spelling, Likeness::Title, Likeness::Key,
                                     Likeness::SpellingOfOtherGeneration};
  const auto isEnd = [](const PlannedNode& each) {
    return each.node->source || (each.node->sink && each.inputs.size() == 1);
  };
  for (const Likeness likeness : kClosestFirst) {
    for (PlannedNode& each : plan.nodes) {
      if (isEnd(each)) tryClaim(each, likeness, generation);
    }
  }
  for (PlannedNode& each : plan.nodes) {
    if (each.node->sink && !each.identity.form.empty()) inheritQueue(each, generation);
  }
  for (PlannedNode& each : plan.nodes) {
    if (isEnd(each) || each.running || !plan.inputsContinue(each)) continue;
    for (const Likeness likeness : kClosestFirst) tryClaim(each, likeness, generation);
    each.continues = each.continues || each.node->stateless || onlyRenames(*each.node);
  }
}

std::vector<SavedNode> Recovery::takeUnused(std::uint64_t generation) {
  std::vector<SavedNode> unused;
  for (const SavedNode& node : checkpoint_.nodes) {
    if (node.generations.contains(generation) && resumed_.insert(&node).second)
      unused.push_back(checkpoint_.detached(node));
  }
  return unused;
}

void Recovery::note(const PlannedNode& node) {
  resumed_.insert(node.saved);
  if (!node.identity.title.empty()) (node.saved != nullptr ? kept_ : fresh_).push_back(node.identity.title);
}

std::string Recovery::report() const {
  std::set<std::string> present(kept_.begin(), kept_.end());
  present.insert(fresh_.begin(), fresh_.end());
  std::vector<std::string> dropped;
  for (const SavedNode& node : checkpoint_.nodes) {
    const std::string& title = node.identity.title;
    if (!title.empty() && !resumed_.contains(&node) && !present.contains(title)) dropped.push_back(title);
  }
  std::ranges::sort(dropped);
  if (fresh_.empty() && dropped.empty()) return "Resuming from a checkpoint, with all state kept." + warnings_;
  std::string text = "Resuming from a checkpoint of another plan.";
  const auto list = [&](const char* heading, const std::vector<std::string>& titles) {
    if (!titles.empty()) text += fmt::format("\n  {}: {}", heading, fmt::join(titles, ", "));
  };
  list("kept", kept_);
  list("starts afresh", fresh_);
  list("dropped", dropped);
  return text + warnings_;
}

}  // namespace nostos
