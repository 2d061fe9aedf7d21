// The files that a source names: samples of them for inference, and the way to read them.
#pragma once

#include "connectors/file_reading/file_list.h"
#include "connectors/file_reading/input_file.h"
#include "connectors/inference/file_sample.h"
#include "connectors/sources/record_source.h"

namespace nostos {

class FileInput {
 public:
  FileInput(const SourceBinding& binding, const Call& call);

  bool isMany() const { return list_.has_value(); }
  /// Throws IoError if there is no file.
  FileSamples sample(const std::string& encoding);
  /// Reads the whole input's times, and says whether a row would be late.
  bool hasLateRows(SourcePlan plan) const;
  /// Adds the files of a folder or pattern.
  void addUses(std::vector<FileUse>& uses, const Place& place) const;
  std::unique_ptr<Source> open(const SourcePlan& plan, const SourceSettings& settings);

 private:
  std::vector<std::string> names() const;

  std::string path_;
  bool follows_;
  std::optional<FileList> list_;
  /// What was read from a pipe to infer a schema cannot be read again, so the run takes over the open pipe.
  std::shared_ptr<InputFile> sampledPipe_;
};

}  // namespace nostos
