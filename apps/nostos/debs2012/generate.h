// Sends made-up readings to a file or over TCP.
#pragma once

#include <cstdint>
#include <string>

namespace nostos::debs2012 {

struct GenerateOptions {
  std::uint64_t rows = 360'000;
  std::uint64_t seed = 1;
  std::string format = "text";
  std::string output = "-";
  std::string host = "127.0.0.1";
  /// A port, or zero for neither.
  std::uint16_t connect = 0;
  std::uint16_t listen = 0;
  /// Zero for flat out.
  double speed = 0;
};

void generate(const GenerateOptions& options);
/// Sends other data to where the options say.
void send(const std::string& bytes, const GenerateOptions& options);

}  // namespace nostos::debs2012
