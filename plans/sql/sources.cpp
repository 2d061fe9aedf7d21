#include "plans/sql/sources.h"

#include <algorithm>

#include "connectors/kit/text_input.h"
#include "nostos/connector.h"
#include "nostos/text.h"
#include "plans/sql/sql_tokens.h"

namespace nostos::sql {
namespace {

const Literal* optionNamed(const std::vector<Argument>& options, std::string_view name) {
  const auto found = std::ranges::find_if(options, [&](const Argument& option) { return sameName(option.name, name); });
  return found == options.end() ? nullptr : &found->value;
}

template <class Test>
std::vector<Argument> extract(std::vector<Argument>& options, Test test) {
  std::vector<Argument> found;
  std::ranges::copy_if(options, std::back_inserter(found), test);
  std::erase_if(options, test);
  return found;
}

std::string likeliestProtocol(const std::vector<Argument>& options) {
  if (hasOption(options, "proto")) return "Protobuf";
  if (hasOption(options, "regex")) return "Regex";
  const Literal* transport = optionNamed(options, "transport");
  if (transport != nullptr && sameName(transport->asString(), "HTTP")) return "JSON";
  if (hasOption(options, "template") || hasOption(options, "nested")) return "JSON";
  const Literal* file = optionNamed(options, "filename");
  const std::string extension = file != nullptr ? extensionOf(file->asString()) : "";
  if (extension == "line" || extension == "lp") return "Influx";
  return extension == "json" || extension == "jsonl" || extension == "ndjson" ? "JSON" : "CSV";
}

/// PQL takes a client library's dotted settings only in `options`.
void completeOptions(std::vector<Argument>& options, const Place& place) {
  std::vector<Literal> entries;
  for (const Argument& dotted :
       extract(options, [](const Argument& option) { return option.name.find('.') != std::string::npos; })) {
    entries.push_back(listLiteral({textLiteral(dotted.name, dotted.place), dotted.value}, dotted.place));
  }
  if (!entries.empty()) options.push_back({"options", place, listLiteral(std::move(entries), place)});
  if (hasOption(options, "filename")) supplyOption(options, "transport", textLiteral("File", place));
  if (hasOption(options, "url") || hasOption(options, "urlEnv"))
    supplyOption(options, "transport", textLiteral("HTTP", place));
}

/// Whether the options describe rows alone, and say nothing of where they come from.
bool describeInput(const std::vector<Argument>& options, const Catalogue& catalogue) {
  const auto input = catalogue.operators().find("input");
  return input != catalogue.operators().end() && std::ranges::all_of(options, [&](const Argument& option) {
           return std::ranges::any_of(input->second->parameters,
                                      [&](const ParameterSpec& known) { return sameName(known.name, option.name); });
         });
}

}  // namespace

bool hasOption(const std::vector<Argument>& options, std::string_view name) {
  return optionNamed(options, name) != nullptr;
}

void supplyOption(std::vector<Argument>& options, const std::string& name, const Literal& value) {
  if (!hasOption(options, name)) options.push_back({name, value.place, value});
}

Stream sourceFrom(const Steps& steps, std::vector<Argument> options, const Place& place) {
  if (describeInput(options, steps.builder().catalogue())) return steps.call("INPUT", place, std::move(options), {});
  if (const Literal* file = optionNamed(options, "filename");
      file != nullptr && file->asString().ends_with(".parquet") && !hasOption(options, "protocol")) {
    if (!steps.builder().catalogue().operators().contains("parquet"))
      file->fail("Parquet is read through the Python package's nostos.sql");
    return steps.call("PARQUET", place, std::move(options), {});
  }
  std::vector<Argument> clock = extract(options, [](const Argument& option) {
    return sameName(option.name, "realTimeDelay") || sameName(option.name, "applicationTimeDelay");
  });
  completeOptions(options, place);
  if (hasOption(options, "filename") && !hasOption(options, "schema"))
    supplyOption(options, "infer", trueLiteral(place));
  if (!hasOption(options, "infer")) supplyOption(options, "protocol", textLiteral(likeliestProtocol(options), place));
  const Stream source = steps.call("ACCESS", place, std::move(options), {});
  return clock.empty() ? source : steps.call("HEARTBEAT", place, std::move(clock), {source});
}

Stream sinkFrom(const Steps& steps, std::vector<Argument> options, const Place& place, const Stream& input) {
  completeOptions(options, place);
  const auto& transports = steps.builder().catalogue().transports();
  const Literal* name = optionNamed(options, "transport");
  const auto transport = name != nullptr ? transports.find(lowerCase(name->asString())) : transports.end();
  if (transport == transports.end() || !transport->second->bindRowSink)
    supplyOption(options, "protocol", textLiteral(likeliestProtocol(options), place));
  return steps.call("SENDER", place, std::move(options), {input});
}

}  // namespace nostos::sql
