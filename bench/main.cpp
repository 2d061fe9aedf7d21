#include "bench/measure.h"

int main(int count, char** arguments) {
  using namespace nostos::bench;
  addRuntimeSuite();
  addOperatorSuite();
  addScalingSuite();
  addYahooSuite();
  addDebsSuite();
  addLiveSuite();
  benchmark::Initialize(&count, arguments);
  if (benchmark::ReportUnrecognizedArguments(count, arguments)) return 2;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
