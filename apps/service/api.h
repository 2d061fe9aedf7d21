// The routes of the service.
#pragma once

#include "apps/service/access.h"
#include "apps/service/back_test.h"
#include "apps/service/events.h"
#include "apps/service/http_server.h"
#include "apps/service/saved_files.h"

namespace nostos {

class Api final : public HttpHandler {
 public:
  Api(QueryHost& host, const Watchdog& watchdog, Access access);

  void screen(const Request& request) const override { access_.check(request); }
  Response answer(const Request& request) override;
  Response explain(const std::exception_ptr& error) const override;

 private:
  /// `name` is what the pattern's * stood for.
  using Action = std::function<Response(const Request& request, const std::string& name)>;
  struct Route {
    std::string method;
    std::string pattern;
    Action action;
  };

  void on(std::string method, std::string pattern, Action action);
  void addReading();
  void addQueries();
  void addSavedFiles();
  void requireToken(const Request& request, const char* reason) const;
  Response queryNamed(const Request& request, const std::string& name, Status status = Status::Ok) const;

  QueryHost& host_;
  const Watchdog& watchdog_;
  Access access_;
  Followers followers_;
  BackTester backTester_;
  SavedFiles scripts_;
  SavedFiles layouts_;
  std::vector<Route> routes_;
};

}  // namespace nostos
