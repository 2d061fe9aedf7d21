// Spread and least squares, from sums of squared distances to the mean, which merge without cancellation.
#include <algorithm>
#include <cmath>

#include "operators/aggregates/aggregates.h"

namespace nostos {
namespace {

/// A number as an exact whole part and a rest. A double alone cannot tell epoch nanoseconds apart.
struct Anchored {
  std::int64_t anchor = 0;
  double rest = 0;

  static Anchored of(const Column& values, std::size_t row) {
    return values.type == Type::Double ? Anchored{0, values.real(row)} : Anchored{values.integer(row), 0};
  }
  double distanceTo(const Anchored& other) const {
    if (other.anchor == anchor) [[likely]]
      return other.rest - rest;
    std::int64_t whole = 0;
    const bool far = __builtin_sub_overflow(other.anchor, anchor, &whole);
    return (far ? static_cast<double>(other.anchor) - static_cast<double>(anchor) : static_cast<double>(whole)) +
           (other.rest - rest);
  }
  double value() const { return static_cast<double>(anchor) + rest; }
};

template <bool kRoot>
struct Spread {
  double count = 0;
  Anchored mean;
  double squares = 0;

  void add(const Column& values, std::size_t row) { merge({1, Anchored::of(values, row), 0}); }
  void merge(const Spread& other) {
    if (other.count < 1) return;
    if (count < 1) return void(*this = other);
    const double distance = mean.distanceTo(other.mean);
    const double share = other.count / (count + other.count);
    squares += other.squares + distance * distance * count * share;
    mean.rest += distance * share;
    count += other.count;
  }
  void finish(Column& results) const {
    if (count < 2) return results.appendNull();
    results.appendReal(kRoot ? std::sqrt(squares / (count - 1)) : squares / (count - 1));
  }
};

struct PopulationSpread : Spread<true> {
  void finish(Column& results) const {
    if (count == 0) return results.appendNull();
    results.appendReal(std::sqrt(squares / count));
  }
};

/// With the sums of the third and fourth powers too.
struct Shape {
  Spread<false> spread;
  double cubes = 0;
  double fourths = 0;

  void add(const Column& values, std::size_t row) { merge({{1, Anchored::of(values, row), 0}}); }
  /// Each side's sums are first moved to the common mean, by the binomial theorem.
  void merge(const Shape& other) {
    if (other.spread.count == 0) return;
    if (spread.count == 0) return void(*this = other);
    const double step = spread.mean.distanceTo(other.spread.mean) / (spread.count + other.spread.count);
    const Shape mine = movedBy(-step * other.spread.count);
    const Shape theirs = other.movedBy(step * spread.count);
    cubes = mine.cubes + theirs.cubes;
    fourths = mine.fourths + theirs.fourths;
    spread.merge(other.spread);
  }
  Shape movedBy(double by) const {
    return {spread, cubes + by * (3 * spread.squares + by * by * spread.count),
            fourths + by * (4 * cubes + by * (6 * spread.squares + by * by * spread.count))};
  }
};

struct Skewness : Shape {
  void finish(Column& results) const {
    const double n = spread.count;
    if (n < 3 || spread.squares == 0) return results.appendNull();
    results.appendReal(n * std::sqrt(n - 1) / (n - 2) * cubes / (spread.squares * std::sqrt(spread.squares)));
  }
};

struct Kurtosis : Shape {
  void finish(Column& results) const {
    const double n = spread.count;
    if (n < 4 || spread.squares == 0) return results.appendNull();
    const double excess = n * fourths / (spread.squares * spread.squares) - 3;
    results.appendReal((n - 1) / ((n - 2) * (n - 3)) * ((n + 1) * excess + 6));
  }
};

struct Comoments {
  double count = 0;
  Anchored meanX;
  Anchored meanY;
  double xx = 0;
  double yy = 0;
  double xy = 0;

  void add(const Column& x, const Column& y, std::size_t row) {
    merge({1, Anchored::of(x, row), Anchored::of(y, row)});
  }
  void merge(const Comoments& other) {
    if (other.count == 0) return;
    if (count == 0) return void(*this = other);
    const double dx = meanX.distanceTo(other.meanX);
    const double dy = meanY.distanceTo(other.meanY);
    const double share = other.count / (count + other.count);
    xx += other.xx + dx * dx * count * share;
    yy += other.yy + dy * dy * count * share;
    xy += other.xy + dx * dy * count * share;
    meanX.rest += dx * share;
    meanY.rest += dy * share;
    count += other.count;
  }
};

struct Covariance : Comoments {
  void finish(Column& results) const {
    if (count < 2) {
      results.appendNull();
    } else {
      results.appendReal(xy / (count - 1));
    }
  }
};

struct Correlation : Comoments {
  void finish(Column& results) const {
    if (xx == 0 || yy == 0) return results.appendNull();
    results.appendReal(std::clamp(xy / (std::sqrt(xx) * std::sqrt(yy)), -1.0, 1.0));
  }
};

struct Slope : Comoments {
  void finish(Column& results) const {
    if (xx == 0) {
      results.appendNull();
    } else {
      results.appendReal(xy / xx);
    }
  }
};

struct Intercept : Comoments {
  void finish(Column& results) const {
    if (xx == 0) {
      results.appendNull();
    } else {
      results.appendReal(meanY.value() - xy / xx * meanX.value());
    }
  }
};

template <class State>
BoundAggregate bindMoments(std::span<const Type> types) {
  std::vector<Type> arguments;
  for (const Type type : types) arguments.push_back(isNumeric(type) ? type : Type::Long);
  return BoundAggregate::of<State>(arguments, Type::Double);
}

}  // namespace

void addMomentFunctions(Catalogue& catalogue) {
  const auto add = [&](const char* name, const char* help, std::size_t arguments, auto bind) {
    catalogue.add(AggregateSpec{name, help, arguments, false, bind});
  };
  add("VAR", "The sample variance. Null below two values.", 1, bindMoments<Spread<false>>);
  add("STDDEV", "The sample standard deviation. Null below two values.", 1, bindMoments<Spread<true>>);
  add("PSTDDEV", "The standard deviation of the values as a whole population.", 1, bindMoments<PopulationSpread>);
  add("SKEW", "The sample skewness. Null below three values, or if all are equal.", 1, bindMoments<Skewness>);
  add("KURT", "The sample excess kurtosis. Null below four values, or if all are equal.", 1, bindMoments<Kurtosis>);
  add("COV", "The sample covariance of ['a', 'b']. Null below two pairs.", 2, bindMoments<Covariance>);
  add("CORR", "The correlation of ['a', 'b']. Null while either is constant.", 2, bindMoments<Correlation>);
  add("SLOPE", "The slope of the least-squares line through ['x', 'y']. Null until two x differ.", 2,
      bindMoments<Slope>);
  add("INTERCEPT", "The value at x = 0 of the least-squares line through ['x', 'y'].", 2, bindMoments<Intercept>);
}

}  // namespace nostos
