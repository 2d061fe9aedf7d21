// The alerts that a sink has told Alertmanager of, and not yet of their end.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "nostos/archive.h"
#include "nostos/time.h"

namespace nostos {

/// An alert ends by a row with its labels, or else becomes an *orphan*: its firing row has ended, or its rule is gone.
class FiringAlerts {
 public:
  /// Payloads by labels.
  using Alerts = std::map<std::string, std::string>;

  void fire(const std::string& labels, std::string payload);
  void resolve(const std::string& labels);
  /// The end of the latest row with these labels: an instant, infinity or the token of an open row.
  void noteEnd(const std::string& labels, Time end);
  void close(Time token);
  /// See Sink::noteUpstream.
  void noteUpstream(const std::multimap<std::string, std::string>& keys);

  const Alerts& firing() const { return firing_; }
  bool hasOrphans() const { return !orphans_.empty(); }
  Alerts takeOrphans() { return std::exchange(orphans_, {}); }

  void persist(Archive& archive) { archive(firing_, orphans_, tokens_, labels_, upstream_); }

 private:
  void orphan(const std::string& labels);
  void forgetToken(const std::string& labels);

  Alerts firing_;
  Alerts orphans_;
  /// Of the open firing rows, both ways.
  std::map<std::string, Time> tokens_;
  std::map<Time, std::string> labels_;
  /// The keys of the operators before the sink, by each one's name as a label.
  std::map<std::string, std::string> upstream_;
};

}  // namespace nostos
