#include "connectors/connectors.h"

#include <fmt/format.h>

#include <algorithm>

#include "nostos/text.h"

namespace nostos {
namespace {

template <class Spec>
const Spec& entryNamed(const Catalogue::Entries<Spec>& entries, const Literal& name) {
  std::vector<std::string> names;
  for (const auto& entry : entries) names.push_back(entry.second->name);
  return *entries.at(lowerCase(names[name.asChoice(names)]));
}

/// Format 1 knows a source or sink by its arguments in the order of its parameters, so these keep their order. Any
/// other stands at the star.
std::size_t rankOf(const ParameterSpec& parameter) {
  constexpr std::string_view kOrder =
      " transport protocol proto type filename file follow infer append sink intervals timeFormat source schema time "
      "baseTimeUnit lateness strictlyIncreasing maxJump delimiter header rawText readFirstLine decimalMark dateFormat "
      "timezone repeatedTime encoding onError validate idleTimeout host port connections connectTimeout broker topic "
      "qos clientId user passwordEnv tls caFile certFile keyFile startAt stopAtEnd url urlEnv authorizationEnv timeout "
      "retries queue drainTimeout key * options wrapper dataHandler ";
  const std::size_t at = kOrder.find(" " + parameter.name + " ");
  return at != std::string_view::npos ? at : kOrder.find('*');
}

}  // namespace

void Catalogue::addParameters(const std::string& operatorName, const std::vector<ParameterSpec>& parameters) {
  const auto found = operators_.find(operatorName);
  if (found == operators_.end()) return;
  OperatorSpec extended = *found->second;
  extended.parameters = joined({extended.parameters, parameters});
  found->second = std::make_shared<const OperatorSpec>(std::move(extended));
}

void Catalogue::add(TransportSpec spec) {
  const std::string key = lowerCase(spec.name);
  claim("transport", spec.name, transports_.contains(key));
  addParameters("access", spec.sourceParameters);
  addParameters("sender", spec.sinkParameters);
  transports_[key] = std::make_shared<const TransportSpec>(std::move(spec));
}

void Catalogue::add(FormatSpec spec) {
  const std::string key = lowerCase(spec.name);
  claim("format", spec.name, formats_.contains(key));
  addParameters("access", spec.sourceParameters);
  addParameters("sender", spec.sinkParameters);
  formats_[key] = std::make_shared<const FormatSpec>(std::move(spec));
}

const TransportSpec& transportOption(Options& options) {
  const Literal& name = options.get("transport");
  const auto& known = options.call().catalogue.transports();
  for (const char* optional : {"mqtt", "kafka", "http", "alertmanager", "sqlite", "postgresql"}) {
    if (sameName(name.asString(), optional) && !known.contains(optional))
      name.fail(fmt::format("this build of Nostos was configured without {}", name.asString()));
  }
  return entryNamed(known, name);
}

const FormatSpec& formatOption(Options& options) {
  return entryNamed(options.call().catalogue.formats(), options.get("protocol"));
}

const FormatSpec& formatNamed(const Call& call, std::string_view name) {
  return entryNamed(call.catalogue.formats(), {.place = call.place, .text = Text(name, call.place)});
}

void finishOptions(Options& options, const TransportSpec& transport, const FormatSpec& format) {
  options.find("wrapper");
  options.find("dataHandler");
  options.rejectUnread(fmt::format("{} over {} as it is set up here", format.name, transport.name));
}

std::string locationOf(const Options& options, const std::vector<ParameterSpec>& parameters) {
  const bool anyLocates = std::ranges::any_of(parameters, &ParameterSpec::locates);
  return options.textOf([&](const std::string& name) {
    return std::ranges::any_of(parameters, [&](const ParameterSpec& parameter) {
      return (parameter.locates || !anyLocates) && sameName(parameter.name, name == "file" ? "filename" : name);
    });
  });
}

std::vector<ParameterSpec> pairingParameters() {
  return {{"transport", "name", "One of the transports."}, {"protocol", "name", "One of the formats."}};
}

std::vector<ParameterSpec> sharedParameters() {
  return {{"options", "[[name, value], ...]", "Any of the settings above."},
          {"wrapper", "text", "Accepted for Odysseus scripts, and ignored."},
          {"dataHandler", "text", "Accepted for Odysseus scripts, and ignored."}};
}

std::vector<ParameterSpec> joined(std::initializer_list<std::vector<ParameterSpec>> lists) {
  std::vector<ParameterSpec> all;
  for (const std::vector<ParameterSpec>& list : lists) {
    for (const ParameterSpec& parameter : list) {
      const auto known =
          std::ranges::find_if(all, [&](const ParameterSpec& each) { return sameName(each.name, parameter.name); });
      if (known == all.end()) {
        // Whether a connector needs it is known only once the connector is.
        all.emplace_back(parameter).required = false;
      } else if (known->help.find(parameter.help) == std::string::npos) {
        known->help += " " + parameter.help;
      }
    }
  }
  std::vector<std::pair<std::size_t, std::size_t>> order;
  order.reserve(all.size());
  for (const ParameterSpec& parameter : all) order.emplace_back(rankOf(parameter), order.size());
  std::ranges::sort(order);
  std::vector<ParameterSpec> sorted;
  sorted.reserve(all.size());
  for (const auto& [rank, position] : order) sorted.push_back(std::move(all[position]));
  return sorted;
}

}  // namespace nostos
