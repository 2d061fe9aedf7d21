#include "connectors/sources/transcoder.h"

#include <cerrno>
#include <cstdint>

#include "nostos/error.h"

namespace nostos {
namespace {

iconv_t openConverter(const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  return reinterpret_cast<std::intptr_t>(converter) == -1 ? nullptr : converter;
}

}  // namespace

bool Transcoder::knows(const std::string& encoding) {
  // An empty name would mean the machine's locale, and a suffix after a slash would drop bad bytes silently.
  iconv_t converter = encoding.empty() || encoding.find('/') != std::string::npos ? nullptr : openConverter(encoding);
  return converter != nullptr && iconv_close(converter) == 0;
}

Transcoder::Transcoder(const std::string& encoding) : converter_(openConverter(encoding), iconv_close) {
  if (!converter_) throw UsageError("unknown encoding '" + encoding + "'");
}

bool Transcoder::convert(std::string_view bytes, Buffer<char>& out) {
  rest_ += bytes;
  char* in = rest_.data();
  std::size_t left = rest_.size();
  int error = E2BIG;
  while (error == E2BIG) {
    std::size_t room = 2 * left + 16;
    out.reserve(out.size() + room);
    char* to = out.end();
    error = iconv(converter_.get(), &in, &left, &to, &room) == SIZE_MAX ? errno : 0;
    out.resize(to - out.data());
  }
  rest_.erase(0, rest_.size() - left);
  return error != EILSEQ;
}

void Transcoder::finish(Buffer<char>& out) {
  std::size_t room = 64;
  out.reserve(out.size() + room);
  char* to = out.end();
  iconv(converter_.get(), nullptr, nullptr, &to, &room);
  out.resize(to - out.data());
}

}  // namespace nostos
