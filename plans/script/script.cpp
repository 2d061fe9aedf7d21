#include "plans/script/script.h"

#include "plans/script/pql_parser.h"
#include "plans/script/preprocessor.h"

namespace nostos {

Script compileScript(const std::vector<ScriptFile>& files, const ScriptOptions& options, const Catalogue& catalogue) {
  ScriptBuilder builder(options, catalogue);
  for (const QueryText& query : preprocess(files, options, catalogue)) {
    builder.beginQuery(query.settings);
    parsePql(query.text, builder);
  }
  return builder.finish();
}

}  // namespace nostos
