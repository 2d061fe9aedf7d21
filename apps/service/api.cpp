#include "apps/service/api.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "apps/service/alert_states.h"
#include "apps/service/descriptions.h"
#include "apps/service/metrics.h"
#include "apps/service/requests.h"
#include "apps/service/studio_files.h"
#include "nostos/text.h"

namespace nostos {
namespace {

using Name = const std::string&;

Response reply(const Json& value, Status status = Status::Ok) { return {.status = status, .body = jsonText(value)}; }
Response replyError(Status status, const std::exception& error) { return reply({{"error", error.what()}}, status); }

Status statusFor(ChangeRefused::Why why) {
  if (why == ChangeRefused::Why::UnknownQuery) return Status::NotFound;
  return why == ChangeRefused::Why::Conflict ? Status::Conflict : Status::Unavailable;
}

/// What the pattern's * stands for, if the path fits.
std::optional<std::string> match(std::string_view pattern, std::string_view path) {
  const std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == path ? std::optional("") : std::nullopt;
  if (path.size() < pattern.size() || !path.starts_with(pattern.substr(0, star)) ||
      !path.ends_with(pattern.substr(star + 1))) {
    return std::nullopt;
  }
  return std::string(path.substr(star, path.size() - pattern.size() + 1));
}

}  // namespace

Api::Api(QueryHost& host, const Watchdog& watchdog, Access access)
    : host_(host),
      watchdog_(watchdog),
      access_(std::move(access)),
      followers_(host.engine(), watchdog),
      backTester_(host),
      scripts_{host.sandbox(), {".pql", ".sql"}, ""},
      layouts_{host.sandbox(), {""}, ".layout.json"} {
  for (const StudioFile& file : studioFiles()) {
    on("GET", file.path,
       [file](const Request&, Name) { return Response{.type = file.type, .body = std::string(file.text)}; });
  }
  addReading();
  addQueries();
  addSavedFiles();
}

void Api::on(std::string method, std::string pattern, Action action) {
  routes_.push_back({std::move(method), std::move(pattern), std::move(action)});
}

void Api::addReading() {
  on("GET", "/healthz", [this](const Request&, Name) {
    if (host_.engine().awaitStop({})) throw Refusal(Status::Unavailable, "the server is stopping");
    return reply({{"status", "ok"}});
  });
  on("GET", "/metrics", [this](const Request&, Name) {
    return Response{.type = "text/plain; version=0.0.4; charset=utf-8", .body = metricsText(host_.overview())};
  });
  on("GET", "/api/session", [this](const Request& request, Name) {
    return reply({{"version", NOSTOS_VERSION},
                  {"can_change", access_.hasToken(request)},
                  {"has_data_dir", !host_.sandbox().folder.empty()}});
  });
  on("GET", "/api/catalogue", [](const Request&, Name) { return reply(describeCatalogue(Catalogue::builtin())); });
  on("GET", "/api/sources", [this](const Request&, Name) { return reply(describeSources(watchdog_.overview())); });
  on("GET", "/api/sinks", [this](const Request&, Name) { return reply(describeSinks(watchdog_.overview())); });
  on("GET", "/api/graph", [this](const Request&, Name) { return reply(describeGraph(watchdog_.overview())); });
  on("GET", "/api/streams",
     [this](const Request&, Name) { return reply(describeStreams(watchdog_.streams(), host_.queries())); });
  on("GET", "/api/streams/*/summary", [this](const Request& request, Name name) {
    return Response{.body = watchdog_.stream(name)->summaries().text(summaryRequestIn(request))};
  });
  on("GET", "/api/streams/*/excerpts", [this](const Request& request, Name name) {
    const SummaryRequest asked = summaryRequestIn(request);
    if (asked.groups.size() != 1 || !isInstant(asked.from))
      throw UsageError("name the incident by one 'group', and by its since as 'from'");
    // A range is read a little wider than it is given.
    const Time since = asked.from + kMillisecond / 2;
    return Response{.body = watchdog_.stream(name)->excerptsText(*asked.groups.begin(), since)};
  });
  on("GET", "/api/alerts",
     [this](const Request&, Name) { return Response{.body = alertStatesText(host_.engine(), host_.queries())}; });
  on("GET", "/api/streams/*/events",
     [this](const Request& request, Name name) { return followers_.follow({name}, request); });
  on("GET", "/api/events",
     [this](const Request& request, Name) { return followers_.follow(request.parameter("stream"), request); });
}

Response Api::queryNamed(const Request& request, const std::string& name, Status status) const {
  const Overview now = watchdog_.overview();
  const HostedQuery& query = requireQuery(now.queries, name);
  Json entry = describeQuery(query, now);
  // A plan may hold a password.
  if (query.submission && access_.hasToken(request))
    entry.update({{"language", query.submission->language}, {"plan", query.submission->plan}});
  return reply(entry, status);
}

void Api::addQueries() {
  on("GET", "/api/queries", [this](const Request&, Name) {
    const Overview now = watchdog_.overview();
    Json list = Json::array();
    for (const HostedQuery& query : now.queries) list.push_back(describeQuery(query, now));
    return reply(list);
  });
  on("GET", "/api/queries/*", [this](const Request& request, Name name) { return queryNamed(request, name); });
  on("POST", "/api/check", [this](const Request& request, Name) {
    const HostedQuery query = host_.check(submissionIn(request));
    Json streams = Json::array();
    for (const RecentRowsPtr& rows : query.streams) streams.push_back(describeStream(rows->stream()));
    return reply({{"name", query.name()}, {"warnings", query.warnings}, {"streams", streams}});
  });
  on("POST", "/api/back-test",
     [this](const Request& request, Name) { return Response{.body = backTester_.run(backTestIn(request))}; });
  on("POST", "/api/queries", [this](const Request& request, Name) {
    return queryNamed(request, host_.add(submissionIn(request)), Status::Created);
  });
  on("PUT", "/api/queries/*", [this](const Request& request, Name name) {
    Submission edit = submissionIn(request);
    if (!edit.name.empty() && edit.name != name) throw UsageError("a query keeps its name when it is replaced");
    edit.name = name;
    host_.replace(std::move(edit));
    return queryNamed(request, name);
  });
  for (const bool paused : {true, false}) {
    on("POST", paused ? "/api/queries/*/pause" : "/api/queries/*/resume",
       [this, paused](const Request& request, Name name) {
         host_.setPaused(name, paused);
         return queryNamed(request, name);
       });
  }
  on("DELETE", "/api/queries/*", [this](const Request&, Name name) {
    host_.remove(name);
    return Response{Status::NoContent};
  });
}

void Api::addSavedFiles() {
  for (const SavedFiles* saved : {&scripts_, &layouts_}) {
    const std::string path = saved == &scripts_ ? "/api/scripts" : "/api/layouts";
    on("GET", path, [saved](const Request&, Name) { return reply(saved->names()); });
    on("DELETE", path + "/*", [saved](const Request& request, Name name) {
      saved->remove(name, request);
      return Response{Status::NoContent};
    });
  }
  on("GET", "/api/files", [this](const Request& request, Name) {
    requireToken(request, "only an added plan can read these files, so listing them needs the token");
    return reply(dataFilesIn(host_.sandbox()));
  });
  on("GET", "/api/scripts/*", [this](const Request& request, Name name) {
    requireToken(request, "a script may hold a password, so reading it needs the token");
    const std::string text = scripts_.read(name);
    return Response{.body = jsonText({{"text", text}}), .version = versionOf(text)};
  });
  on("PUT", "/api/scripts/*", [this](const Request& request, Name name) {
    std::string text;
    readMembers(request, {{"text", &text}});
    scripts_.write(name, text, request);
    return Response{.status = Status::NoContent, .version = versionOf(text)};
  });
  on("GET", "/api/layouts/*", [this](const Request&, Name name) {
    const std::string text = layouts_.read(name);
    checkLayout(text);
    return Response{.body = text, .version = versionOf(text)};
  });
  on("PUT", "/api/layouts/*", [this](const Request& request, Name name) {
    checkLayout(request.body);
    layouts_.write(name, request.body, request);
    return Response{.status = Status::NoContent, .version = versionOf(request.body)};
  });
}

void Api::requireToken(const Request& request, const char* reason) const {
  if (!access_.hasToken(request)) throw Refusal(Status::Unauthorized, reason);
}

Response Api::answer(const Request& request) {
  const std::string method = request.method == "HEAD" ? "GET" : request.method;
  std::set<std::string> allowed;
  for (const Route& route : routes_) {
    const std::optional<std::string> name = match(route.pattern, request.path);
    if (!name) continue;
    if (route.method == method) return route.action(request, *name);
    allowed.insert(route.method);
  }
  if (allowed.empty()) throw Refusal(Status::NotFound, fmt::format("there is nothing at {}", excerpt(request.path)));
  throw Refusal(Status::MethodNotAllowed, fmt::format("this takes {}", fmt::join(allowed, " or ")));
}

Response Api::explain(const std::exception_ptr& error) const {
  try {
    std::rethrow_exception(error);
  } catch (const Refusal& refusal) {
    return replyError(refusal.status, refusal);
  } catch (const ChangeRefused& refusal) {
    return replyError(statusFor(refusal.why), refusal);
  } catch (const PlanError& bad) {
    const Place& place = bad.place();
    Json body{{"error", bad.cause()}};
    if (place.file) body.update({{"file", place.file->path}, {"line", place.line()}, {"column", place.column()}});
    return reply(body, Status::Unprocessable);
  } catch (const UsageError& bad) {
    return replyError(Status::BadRequest, bad);
  } catch (const Error& bad) {
    return replyError(Status::Unprocessable, bad);
  } catch (const std::exception& unexpected) {
    return replyError(Status::InternalError, unexpected);
  }
}

}  // namespace nostos
