// Requests and responses, apart from the server that carries them.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace nostos {

enum class Status : std::uint16_t {
  Ok = 200,
  Created = 201,
  NoContent = 204,
  BadRequest = 400,
  Unauthorized = 401,
  Forbidden = 403,
  NotFound = 404,
  MethodNotAllowed = 405,
  Conflict = 409,
  LengthRequired = 411,
  PreconditionFailed = 412,
  TooLarge = 413,
  Unprocessable = 422,
  InternalError = 500,
  Unavailable = 503,
};

/// A request that is not carried out, and why.
struct Refusal : std::runtime_error {
  Refusal(Status code, const std::string& reason) : std::runtime_error(reason), status(code) {}

  Status status;
};

struct Request {
  std::string method;
  /// Decoded, as are the parameters.
  std::string path;
  std::multimap<std::string, std::string> parameters;
  /// By lower-case name.
  std::multimap<std::string, std::string> headers;
  std::string body;

  /// Empty if absent.
  std::string header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }
  /// Each value that it was given.
  std::vector<std::string> parameter(const std::string& name) const {
    std::vector<std::string> values;
    for (auto [entry, end] = parameters.equal_range(name); entry != end; ++entry) values.push_back(entry->second);
    return values;
  }
};

/// Waits for the next piece of a body, which is not empty. Nothing at the end.
using BodyStream = std::function<std::optional<std::string>()>;

struct Response {
  Status status = Status::Ok;
  std::string type = "application/json";
  std::string body{};
  /// If set, in place of the body.
  BodyStream stream{};
  /// If set, the ETag.
  std::string version{};
};

}  // namespace nostos
