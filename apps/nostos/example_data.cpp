#include "apps/nostos/example_data.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <random>

#include "nostos/text.h"

namespace nostos {
namespace {

/// 2025-01-06T09:00:00Z.
constexpr Time kOrigin = 1'736'154'000 * kSecond;

/// Collects lines in any order, and draws numbers that are the same with every standard library.
class Log {
 public:
  explicit Log(std::uint64_t seed) : random_(seed) {}

  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(random_() >> 11U) * 0x1p-53;
  }
  int wholeBetween(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }
  void add(double second, std::string fields) {
    lines_.emplace_back(kOrigin + static_cast<Time>(second * 1000) * kMillisecond, std::move(fields));
  }

  std::string text(std::string_view header) {
    std::ranges::stable_sort(lines_, {}, &Line::first);
    std::string all = fmt::format("ts,{}\n", header);
    for (const auto& [time, fields] : lines_) all += fmt::format("{},{}\n", isoTimeText(time), fields);
    return all;
  }

 private:
  using Line = std::pair<Time, std::string>;
  std::mt19937_64 random_;
  std::vector<Line> lines_;
};

std::string marketFeed(std::uint64_t seed) {
  Log log(seed);
  for (const std::string_view feed : {"frankfurt", "london", "paris"}) {
    double price = 100;
    for (int second = 0; second < (feed == "paris" ? 100 : 120); ++second) {
      const bool choked = feed == "london" && second >= 60 && second < 63;
      for (int ticks = log.wholeBetween(90, 110) / (choked ? 3 : 1); ticks > 0; --ticks) {
        price += log.between(-0.05, 0.05);
        log.add(second + log.between(0, 0.999), fmt::format("{},{:.2f}", feed, price));
      }
    }
  }
  return log.text("feed,price");
}

std::string portScan(std::uint64_t seed) {
  constexpr std::string_view kServer = "192.0.2.10";
  Log log(seed);
  int clientPort = 32768;
  // The client sends the first flags, the server the second, and the client the rest.
  const auto connect = [&](double second, std::string_view client, int port, std::initializer_list<const char*> flags) {
    const std::string near = fmt::format("{},{}", client, clientPort++);
    const std::string far = fmt::format("{},{}", kServer, port);
    for (int packet = 0; const char* each : flags) {
      const bool answer = packet++ == 1;
      log.add(second += log.between(0.002, 0.03),
              fmt::format("{},{},{}", answer ? far : near, answer ? near : far, each));
    }
  };
  for (int i = 0; i < 3000; ++i) {
    const std::string client = fmt::format("198.51.100.{}", log.wholeBetween(1, 40));
    const int ending = log.wholeBetween(1, 100);
    const double second = log.between(0, 180);
    if (ending == 1) {
      connect(second, client, 443, {"S", "SA", "R"});
    } else {
      connect(second, client, 443, {"S", "SA", "A", ending < 20 ? "R" : "F"});
    }
  }
  // A health check visits many ports too, but finishes each handshake.
  for (int port = 8000; port < 8030; ++port)
    connect(log.between(10, 20), "198.51.100.200", port, {"S", "SA", "A", "R"});
  for (int port = 1; port <= 500; ++port) {
    const double second = 70 + port * 0.05;
    if (port % 20 == 0) {
      connect(second, "203.0.113.66", port, {"S", "SA", "R"});
    } else {
      connect(second, "203.0.113.66", port, {"S", "RA"});
    }
  }
  return log.text("src,src_port,dst,dst_port,flags");
}

std::string silentHost(std::uint64_t seed) {
  Log log(seed);
  for (int host = 1; host <= 20; ++host) {
    for (int second = 0; second < 600; second += 10) {
      const bool down = (host == 7 && second >= 200 && second < 320) || (host == 13 && second >= 450);
      const double time = second + log.between(0, 2);
      if (!down) log.add(time, fmt::format("web{:02},{:.2f}", host, log.between(0.1, 2)));
    }
  }
  return log.text("host,load");
}

std::string temperatureDrift(std::uint64_t seed) {
  Log log(seed);
  for (const auto& [machine, usual] : {std::pair{"lathe", 45.0}, {"mill", 60.0}, {"press", 72.0}}) {
    for (int second = 0; second < 3600; ++second) {
      const double drift = std::string_view(machine) == "mill" ? std::clamp(second - 1200, 0, 600) * 0.01 : 0;
      log.add(second, fmt::format("{},{:.2f}", machine, usual + drift + log.between(-0.8, 0.8)));
    }
  }
  return log.text("machine,temp");
}

std::string responseTimes(std::uint64_t seed) {
  Log log(seed);
  for (const auto& [service, usual] : {std::pair{"checkout", 80.0}, {"login", 20.0}, {"search", 45.0}}) {
    for (int request = 0; request < 6000; ++request) {
      const double second = request * 0.05 + log.between(0, 0.04);
      const bool stalls = std::string_view(service) == "checkout" && second >= 180 && second < 240 && request % 25 == 0;
      // Dividing by a uniform number gives the long tail of real services.
      log.add(second, fmt::format("{},{:.1f}", service, (stalls ? 900 : usual) * 0.6 / log.between(0.2, 1)));
    }
  }
  return log.text("service,ms");
}

/// Of each 50 events one is a new person, three are auctions and the rest are bids, mostly on the newest auctions.
std::string nexmark(std::uint64_t seed) {
  constexpr std::array kStates{"AZ", "CA", "ID", "OR", "WA", "WY"};
  constexpr std::array kChannels{"apple", "google", "facebook", "baidu", "partner"};
  Log log(seed);
  int people = 0;
  int auctions = 0;
  const auto recent = [&](int count) { return std::max(1, count - log.wholeBetween(0, log.wholeBetween(0, 20))); };
  for (int event = 0; event < 12'000; ++event) {
    const double second = event * 0.01;
    const int price = log.wholeBetween(1, 9) * (100 << log.wholeBetween(0, 14));
    std::string fields;
    if (event % 50 == 0) {
      const int city = log.wholeBetween(0, 5);
      fields = fmt::format("person,{0},,,person{0},city{1},{2},,,,", ++people, city, kStates[city]);
    } else if (event % 50 <= 3) {
      const Time expires = kOrigin + (event / 100 + log.wholeBetween(2, 12)) * kSecond;
      const int seller = recent(people);
      fields = fmt::format("auction,{0},{1},{2},item{0},,,{3},{4},,", ++auctions, seller, price,
                           log.wholeBetween(10, 14), isoTimeText(expires));
    } else {
      const int channel = log.wholeBetween(0, 4);
      const int auction = recent(auctions);
      fields = fmt::format("bid,{0},{1},{2},,,,,,{3},https://shop.example/a{4}/b{0}/c{1}/item?channel_id={5}", auction,
                           recent(people), price, kChannels[channel], auction % 7, 100 + event % 9);
    }
    log.add(second, std::move(fields));
  }
  return log.text("kind,id,person,price,name,city,state,category,expires,channel,url");
}

}  // namespace

std::vector<ExampleData> exampleData() {
  return {{"market_feed", "two minutes of three price feeds, of which one chokes and one stops", marketFeed},
          {"port_scan", "three minutes of TCP packets with a half-open scan among them", portScan},
          {"silent_host", "ten minutes of reports from 20 hosts, of which two fall silent", silentHost},
          {"temperature_drift", "an hour of readings from three machines, of which one warms up", temperatureDrift},
          {"response_times", "five minutes of requests to three services, of which one stalls", responseTimes},
          {"nexmark", "two minutes of an auction site: people, auctions and bids", nexmark}};
}

}  // namespace nostos
