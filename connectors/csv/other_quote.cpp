// The character and `"` trade places before the text is decoded, and again in the strings that come of it.
#include "connectors/csv/other_quote.h"

namespace nostos {
namespace {

void tradeQuotes(std::span<char> text, char quote) {
  for (char& each : text) each = each == quote ? '"' : each == '"' ? quote : each;
}

class TradedText {
 public:
  TradedText(std::string_view text, char quote) {
    bytes_.append(text.data(), text.size());
    tradeQuotes({bytes_.data(), bytes_.size()}, quote);
  }

  std::string_view view() { return padded(bytes_); }

 private:
  Buffer<char> bytes_;
};

class OtherQuoteDecoder final : public Decoder {
 public:
  OtherQuoteDecoder(char quote, std::shared_ptr<const Decoder> csv) : quote_(quote), csv_(std::move(csv)) {}

  std::size_t decode(std::string_view bytes, std::size_t stop, bool last, Decoded& out) const override {
    std::vector<std::size_t> before;
    before.reserve(out.columns.size());
    for (const Column& column : out.columns) before.push_back(column.chars.size());
    const std::size_t malformed = out.malformed.size();
    const std::size_t taken = csv_->decode(TradedText(bytes, quote_).view(), stop, last, out);
    for (std::size_t i = 0; i < before.size(); ++i) {
      Buffer<char>& chars = out.columns[i].chars;
      tradeQuotes(std::span(chars.data(), chars.size()).subspan(before[i]), quote_);
    }
    for (MalformedRecord& record : std::span(out.malformed).subspan(malformed)) tradeQuotes(record.text, quote_);
    return taken;
  }
  std::size_t wholeRecords(std::string_view bytes) const override {
    return csv_->wholeRecords(TradedText(bytes, quote_).view());
  }
  std::size_t guessBoundary(std::string_view bytes) const override {
    return csv_->guessBoundary(TradedText(bytes, quote_).view());
  }
  bool isBeyondRepair(std::string_view bytes) const override {
    return csv_->isBeyondRepair(TradedText(bytes, quote_).view());
  }

 private:
  char quote_;
  std::shared_ptr<const Decoder> csv_;
};

struct OtherQuoteInput final : InputFormat {
  std::optional<Opening> open(std::string_view head, bool last, const DecodeSettings& settings) const override {
    std::optional<Opening> opening = csv->open(TradedText(head, quote).view(), last, settings);
    if (opening && opening->decoder) opening->decoder = std::make_shared<OtherQuoteDecoder>(quote, opening->decoder);
    return opening;
  }

  char quote = '"';
  std::shared_ptr<const InputFormat> csv;
};

}  // namespace

std::shared_ptr<const InputFormat> withQuote(char quote, std::shared_ptr<const InputFormat> csv) {
  auto input = std::make_shared<OtherQuoteInput>();
  input->quote = quote;
  input->csv = std::move(csv);
  return input;
}

}  // namespace nostos
