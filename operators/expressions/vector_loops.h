// The loops that most expressions consist of, compiled for each vector instruction set and chosen at run time.
#pragma once

#include "nostos/function.h"

namespace nostos {

enum class Comparison : std::uint8_t { Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual };
enum class Arithmetic : std::uint8_t { Add, Subtract, Multiply, Divide };

void compareIntegers(Comparison comparison, detail::KernelRun& run);
void compareReals(Comparison comparison, detail::KernelRun& run);
void computeReals(Arithmetic arithmetic, detail::KernelRun& run);
/// Adds or subtracts, and fails the rows that overflow.
void sumIntegers(bool subtract, detail::KernelRun& run);
void integersToReals(detail::KernelRun& run);
/// AND or OR, with nulls as in SQL.
void connectBooleans(bool isAnd, detail::KernelRun& run);

/// The first `rows` rows that are true.
void selectTrueRows(const Column& flags, std::size_t rows, Selection& selected);
/// The first `rows` rows whose number compares so with a constant, given as a word of the same type.
void selectCompared(Comparison comparison, const Column& numbers, std::int64_t constant, std::size_t rows,
                    Selection& selected);

/// The sums of the words' low halves, and of their high halves with the sign bit flipped. Neither can overflow.
std::pair<std::uint64_t, std::uint64_t> sumHalves(std::span<const std::int64_t> words);
/// The greatest of the words once each is XORed with `flip`, as unsigned numbers.
std::uint64_t greatestFlipped(std::span<const std::int64_t> words, std::uint64_t flip);

/// Whether each word exceeds the one before by at least `leastStep` and at most `greatestStep`.
bool risesWithin(std::span<const std::int64_t> words, std::uint64_t leastStep, std::uint64_t greatestStep);

}  // namespace nostos
