#include "plans/engine/query_registry.h"

#include <fmt/format.h>

#include <algorithm>

#include "nostos/text.h"
#include "plans/engine/push_source.h"

namespace nostos {

const QueryRegistry::Entry* QueryRegistry::find(const std::string& name) const {
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.status.name == name; });
  return found == entries_.end() ? nullptr : &*found;
}

const QueryRegistry::Entry& QueryRegistry::require(const std::string& name) const {
  if (const Entry* found = find(name)) return *found;
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const Entry& entry : entries_) names.push_back(entry.status.name);
  throw UsageError(unknownName("query", name, names));
}

QueryStatus& QueryRegistry::statusOf(const std::string& name) {
  return entries_[&require(name) - entries_.data()].status;
}

std::vector<const QueryRegistry::Entry*> QueryRegistry::readersOf(const std::string& name) const {
  std::vector<const Entry*> readers;
  for (const Entry& entry : entries_) {
    if (entry.status.reads.contains(name)) readers.push_back(&entry);
  }
  // A query reads all that those which it reads do, so it reads more than any of them.
  std::ranges::stable_sort(readers, {}, [](const Entry* entry) { return entry->status.reads.size(); });
  return readers;
}

std::vector<Stream> QueryRegistry::scopeFor(const std::string& name, const std::vector<PreparedQuery>& edited) const {
  std::set<std::string> outdated{name};
  for (const PreparedQuery& query : edited) outdated.insert(query.name);
  for (const std::string& each : std::set(outdated)) {
    for (const Entry* reader : readersOf(each)) outdated.insert(reader->status.name);
  }
  std::vector<Stream> known;
  for (const std::shared_ptr<const Name>& each : names_) {
    if (!each->owner || !outdated.contains(*each->owner)) known.push_back(each->stream);
  }
  for (const PreparedQuery& query : edited) {
    for (const Declaration& declaration : query.declarations) {
      if (!declaration.isSink()) known.push_back(declaration.stream);
    }
  }
  return known;
}

Roots QueryRegistry::declareInputs(const PreparedQuery& query) {
  Roots found;
  for (const PlanNodePtr& node : nodesInOrder(allOf(query))) {
    if (!isInput(*node)) continue;
    const auto [known, isNew] = inputs_.emplace(lowerCase(node->source->name()), node);
    if (isNew) found.push_back(node);
    if (fingerprintOf(*known->second, "") != fingerprintOf(*node, ""))
      throw PlanError(node->place,
                      fmt::format("the input {} is already declared in another way", node->source->name()));
  }
  return found;
}

std::set<std::string> QueryRegistry::queriesReadBy(const PreparedQuery& query) const {
  std::set<std::pair<const PlanNode*, std::string>> read;
  std::set<const PlanNode*> declared;
  for (const Declaration& declaration : query.declarations) declared.insert(declaration.stream.node.get());
  for (const PlanNodePtr& node : nodesInOrder(allOf(query))) {
    for (const Stream& input : node->inputs) read.emplace(input.node.get(), input.name);
  }
  std::set<std::string> owners;
  for (const std::shared_ptr<const Name>& each : names_) {
    const PlanNode* node = each->stream.node.get();
    if (!each->owner || !(read.contains({node, each->stream.name}) || declared.contains(node))) continue;
    const std::set<std::string>& further = require(*each->owner).status.reads;
    if (further.contains(query.name)) continue;
    owners.insert(*each->owner);
    owners.insert(further.begin(), further.end());
  }
  return owners;
}

Roots QueryRegistry::put(PreparedQuery query, std::shared_ptr<const Query> text) {
  Roots newInputs = declareInputs(query);
  std::erase_if(names_, [&](const std::shared_ptr<const Name>& each) { return each->owner == query.name; });
  QueryStatus status{query.name, query.paused, {}, queriesReadBy(query)};
  for (const Declaration& declaration : query.declarations) {
    if (declaration.isSink()) continue;
    const Stream& stream = declaration.stream;
    std::erase_if(names_, [&](const std::shared_ptr<const Name>& each) {
      return !each->owner && sameName(each->stream.name, stream.name);
    });
    const std::optional<std::string> owner = isInput(*stream.node) ? std::nullopt : std::optional(query.name);
    names_.push_back(std::make_shared<const Name>(Name{stream, owner, declaration.isView && query.viewsStay}));
  }
  const Entry* earlier = find(query.name);
  Entry& entry = earlier != nullptr ? entries_[earlier - entries_.data()] : entries_.emplace_back();
  entry = {std::make_shared<const PreparedQuery>(std::move(query)), std::move(text), std::move(status)};
  return newInputs;
}

void QueryRegistry::remove(const std::string& name) {
  entries_.erase(entries_.begin() + (&require(name) - entries_.data()));
  for (Entry& entry : entries_) entry.status.reads.erase(name);
  for (std::shared_ptr<const Name>& each : names_) {
    if (each->owner == name && each->stays) each = std::make_shared<const Name>(Name{each->stream, std::nullopt, true});
  }
  std::erase_if(names_, [&](const std::shared_ptr<const Name>& each) { return each->owner == name; });
}

}  // namespace nostos
