#include "nostos/evaluator.h"

#include <deque>

#include "operators/expressions/kernel.h"
#include "operators/expressions/vector_loops.h"

namespace nostos {
namespace {

void uniteNulls(std::span<const Column* const> arguments, std::size_t rows, Column& result) {
  for (const Column* argument : arguments) {
    if (!argument->hasNulls()) continue;
    result.nulls.resize(rows, 0);
    std::uint8_t* __restrict out = result.nulls.data();
    const std::uint8_t* in = argument->nulls.data();
    for (std::size_t row = 0; row < rows; ++row) out[row] |= in[row];
  }
}

void repeat(const Value& value, std::size_t rows, Column& column) {
  if (column.size() == 0 && rows > 0) column.appendValue(value);
  if (column.size() >= rows) return;
  if (column.type == Type::String) {
    while (column.size() < rows) column.appendValue(value);
    return;
  }
  if (column.hasNulls()) column.nulls.resize(rows, 1);
  column.words.resize(rows, column.words[0]);
}

}  // namespace

/// The tree as a list of kernels to run in order.
struct Evaluator::Program {
  struct Step {
    const Kernel* kernel;
    Type type;
    std::vector<const Column*> arguments;
    Column* result;
  };
  /// An argument that is a column of the input, and so differs from call to call.
  struct Binding {
    const Column** argument;
    std::size_t column;
  };
  struct Constant {
    const Value* value;
    Column* column;
  };

  explicit Program(ExpressionPtr expression) : root(std::move(expression)), empty(root->type) {
    if (root->kind == Expression::Kind::Call) result = addCall(*root);
    if (root->kind == Expression::Kind::Constant) result = addConstant(*root, true);
  }

  Column* addConstant(const Expression& constant, bool isResult) {
    Column* column = &scratch.emplace_back(constant.type);
    column->appendValue(constant.constant);
    if (isResult || !std::holds_alternative<std::string>(constant.constant))
      repeated.push_back({&constant.constant, column});
    return column;
  }

  Column* addCall(const Expression& call) {
    std::vector<const Column*> arguments(call.arguments.size());
    std::vector<Column*> intermediate;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Expression& argument = *call.arguments[i];
      switch (argument.kind) {
        case Expression::Kind::Column: bindings.push_back({&arguments[i], argument.column}); break;
        case Expression::Kind::Constant: arguments[i] = addConstant(argument, false); break;
        case Expression::Kind::Call: arguments[i] = intermediate.emplace_back(addCall(argument)); break;
      }
    }
    // Reusing the columns of finished steps keeps a long expression within the cache.
    if (unused.empty()) unused.push_back(&scratch.emplace_back());
    Column* column = unused.back();
    unused.pop_back();
    unused.insert(unused.end(), intermediate.begin(), intermediate.end());
    steps.push_back({call.kernel.get(), call.type, std::move(arguments), column});
    return column;
  }

  template <class Columns>
  const Column& run(const Columns& columns, std::size_t rows) {
    if (rows == 0) return empty;
    if (result == nullptr) return *columns[root->column];
    runSteps(steps.size(), columns, rows);
    return *result;
  }

  template <class Columns>
  const Selection& select(const Columns& columns, std::size_t rows) {
    if (rows > 0 && comparesWithConstant()) {
      // No flags are written only to be read again.
      runSteps(steps.size() - 1, columns, rows);
      const Step& last = steps.back();
      selectCompared(*last.kernel->comparison, *last.arguments[0], last.arguments[1]->integer(0), rows, selected);
    } else {
      selectTrueRows(run(columns, rows), rows, selected);
    }
    return selected;
  }

  bool comparesWithConstant() const {
    return root->kind == Expression::Kind::Call && root->kernel->comparison &&
           root->arguments[1]->kind == Expression::Kind::Constant && !steps.back().arguments[1]->isNull(0);
  }

  template <class Columns>
  void runSteps(std::size_t count, const Columns& columns, std::size_t rows) {
    if (rows > repeatedRows) {
      for (const Constant& constant : repeated) repeat(*constant.value, rows, *constant.column);
      repeatedRows = rows;
    }
    for (const Binding& binding : bindings) *binding.argument = &*columns[binding.column];
    for (const Step& step : std::span(steps).first(count)) {
      Column& column = *step.result;
      column.type = step.type;
      column.words.resize(rows);
      column.nulls.clear();
      column.chars.clear();
      if (!step.kernel->readsNulls) uniteNulls(step.arguments, rows, column);
      KernelRun kernelRun{step.arguments, rows, column};
      step.kernel->run(kernelRun);
      failures += kernelRun.failures;
    }
  }

  ExpressionPtr root;
  Column empty;
  /// Null if the expression is a plain column.
  Column* result = nullptr;
  std::vector<Step> steps;
  std::vector<Binding> bindings;
  std::deque<Column> scratch;
  std::vector<Column*> unused;
  /// The constants that hold their value once for each row.
  std::vector<Constant> repeated;
  std::size_t repeatedRows = 1;
  ColumnPtr sharedConstant;
  Selection selected;
  std::size_t failures = 0;
};

Evaluator::Evaluator(ExpressionPtr expression) : program_(std::make_unique<Program>(std::move(expression))) {}
Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

const Column& Evaluator::evaluate(std::span<const Column* const> columns, std::size_t rows) {
  return program_->run(columns, rows);
}

ColumnPtr Evaluator::evaluate(const Batch& batch) {
  const Expression& root = *program_->root;
  if (batch.empty()) return share(Column(root.type));
  if (root.kind == Expression::Kind::Column) return batch.columns[root.column];
  if (root.kind == Expression::Kind::Call) {
    program_->run(batch.columns, batch.size());
    return share(std::exchange(*program_->result, Column()));
  }
  if (!program_->sharedConstant || program_->sharedConstant->size() != batch.size()) {
    Column column(root.type);
    repeat(root.constant, batch.size(), column);
    program_->sharedConstant = share(std::move(column));
  }
  return program_->sharedConstant;
}

const Selection& Evaluator::select(std::span<const Column* const> columns, std::size_t rows) {
  return program_->select(columns, rows);
}

const Selection& Evaluator::select(const Batch& batch) { return program_->select(batch.columns, batch.size()); }

std::size_t Evaluator::takeFailures() { return std::exchange(program_->failures, 0); }

}  // namespace nostos
