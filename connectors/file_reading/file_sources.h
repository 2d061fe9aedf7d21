// The ways to read files. FileInput picks one.
#pragma once

#include "connectors/file_reading/file_list.h"
#include "connectors/file_reading/input_file.h"
#include "connectors/sources/record_source.h"

namespace nostos {

/// Reads a regular file in ranges, each on the worker that decodes it.
std::unique_ptr<Source> makeRangeSource(std::shared_ptr<InputFile> file, const SourcePlan& plan,
                                        const SourceSettings& settings, std::size_t rangeBytes = std::size_t{1} << 20);
/// Reads one file or pipe from front to back.
std::unique_ptr<Source> makeSequentialSource(std::shared_ptr<InputFile> file, bool follows, const SourcePlan& plan,
                                             const SourceSettings& settings);
/// Reads a table again whenever its file changes.
std::unique_ptr<Source> makeReloadingSource(const std::string& path, const SourcePlan& plan,
                                            const SourceSettings& settings);
/// Merges many files by time.
std::unique_ptr<Source> makeMergedSource(FileList list, const SourcePlan& plan, const SourceSettings& settings);
/// Reads all the files before it gives a row. `first` is the first of them, open.
std::unique_ptr<Source> makeSortedSource(std::vector<std::string> names, std::shared_ptr<InputFile> first,
                                         const SourcePlan& plan, const SourceSettings& settings);

}  // namespace nostos
