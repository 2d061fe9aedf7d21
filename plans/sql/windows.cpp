#include "plans/sql/windows.h"

#include "operators/catalogue/durations.h"
#include "plans/sql/sql_tokens.h"

namespace nostos::sql {
namespace {

/// Durations are spelt with their unit, since after a join a bare number may mean another.
Parameters parametersOf(const Hops& hops) {
  Parameters parameters{{"size", textLiteral(hops.size.text(), hops.place)},
                        {"slide", textLiteral(hops.slide.text(), hops.place)}};
  if (hops.timezone) parameters.emplace_back("timezone", *hops.timezone);
  if (hops.offset != 0) parameters.emplace_back("offset", textLiteral(durationText(hops.offset), hops.place));
  return parameters;
}

bool isCut(const Stream& stream) { return stream.info.ends.order == EndShape::Order::Tumbling; }

bool haveSameEdges(const Hops& a, const Hops& b) {
  const auto zone = [](const Hops& hops) { return hops.timezone ? hops.timezone->asString() : ""; };
  return a.slide == b.slide && a.offset == b.offset &&
         std::min(a.size.duration, a.slide.duration) == std::min(b.size.duration, b.slide.duration) &&
         zone(a) == zone(b);
}

}  // namespace

Relation windowed(const Steps& steps, const Relation& input, const WindowClause& window,
                  const std::vector<std::string>& partition) {
  const Stream stream = cutIntoHops(steps, input);
  const auto lengthOf = [&](const Literal& literal) { return windowLengthOf(literal, stream.info.unit); };
  if (window.kind == WindowClause::Kind::Range &&
      (!window.slide || lengthOf(window.size).duration != lengthOf(*window.slide).duration)) {
    if (window.timezone)
      window.timezone->fail("TIMEZONE needs a tumbling window, such as [RANGE 1 DAY SLIDE 1 DAY TIMEZONE '...']");
    if (lengthOf(window.size).months > 0 || (window.slide && lengthOf(*window.slide).months > 0))
      window.size.fail("months need a tumbling window, such as [RANGE 1 MONTH SLIDE 1 MONTH]");
  }
  if (window.offset && !window.slide) window.offset->fail("OFFSET needs a window with SLIDE");
  if (window.slide) {
    const Hops hops{lengthOf(window.size), lengthOf(*window.slide), window.timezone, window.place,
                    window.offset ? window.offset->asDuration(stream.info.unit) : 0};
    const char* kind = hops.size.duration > hops.slide.duration ? "HOPWINDOW" : "TIMEWINDOW";
    return {steps.apply(kind, window.place, parametersOf(hops), {stream}), hops};
  }
  Parameters parameters{{window.kind == WindowClause::Kind::Session ? "threshold" : "size", window.size}};
  if (window.advance) parameters.emplace_back("advance", *window.advance);
  // Each row of a time window leaves at its own time, so a partition changes nothing there.
  if (window.kind == WindowClause::Kind::Range) return {steps.apply("TIMEWINDOW", window.place, parameters, {stream})};
  if (!partition.empty()) parameters.emplace_back("partition", namesLiteral(partition, window.place));
  const char* kind = window.kind == WindowClause::Kind::Rows ? "ELEMENTWINDOW" : "SESSIONWINDOW";
  return {steps.apply(kind, window.place, parameters, {stream})};
}

bool hasBounds(const WindowClause& window) { return window.slide || window.kind == WindowClause::Kind::Session; }

Stream withBounds(const Steps& steps, const Relation& input, const std::vector<std::string>& names,
                  const Place& place) {
  const bool isInterval =
      !input.hops || (isCut(input.stream) && input.hops->size.duration <= input.hops->slide.duration);
  Parameters parameters = isInterval ? Parameters() : parametersOf(*input.hops);
  parameters.emplace_back("attributes", namesLiteral(names, place));
  return steps.apply(isInterval ? "TIMESTAMPTOPAYLOAD" : "EACHHOP", place, std::move(parameters), {input.stream});
}

Stream cutIntoHops(const Steps& steps, const Relation& input) {
  if (!input.hops || isCut(input.stream)) return input.stream;
  return steps.apply("EACHHOP", input.hops->place, parametersOf(*input.hops), {input.stream});
}

Stream asEvents(const Steps& steps, const Relation& input, const Place& place) {
  return steps.withoutEnds(cutIntoHops(steps, input), place);
}

std::optional<Hops> hopsOf(const Relation& kept, const Relation& other) {
  const bool staysOnEdges =
      other.stream.info.isTable || (kept.hops && other.hops && haveSameEdges(*kept.hops, *other.hops));
  return staysOnEdges ? kept.hops : std::nullopt;
}

}  // namespace nostos::sql
