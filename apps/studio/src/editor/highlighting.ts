// One tokenizer for both languages, since a script may switch between them.
import { HighlightStyle, StreamLanguage, syntaxHighlighting, type StringStream } from '@codemirror/language';
import type { Extension } from '@codemirror/state';
import { tags } from '@lezer/highlight';

export const sqlKeywords = `SELECT DISTINCT FROM WHERE GROUP BY HAVING AS AND OR NOT NULL IS IN BETWEEN LIKE CASE WHEN
  THEN ELSE END JOIN LEFT INNER CROSS ON USING EXISTS UNION INTERSECT EXCEPT ALL CREATE STREAM TABLE VIEW QUERY SINK
  WITH RANGE ROWS SLIDE SESSION PARTITION INTERVAL SECONDS MINUTES HOURS DAYS TRUE FALSE
  ORDER LIMIT ASC DESC OVER WINDOW QUALIFY PRECEDING FOLLOWING ASOF RIGHT FULL FILTER EMIT FINAL
  ALERT PER FIRE FOR RESOLVE FORGET AFTER REPORT SILENT`.split(/\s+/);

interface State {
  /** What ends the string or comment that the position is in. */
  closer: string;
}

function finish(stream: StringStream, state: State): string {
  const kind = state.closer === '*/' ? 'comment' : 'string';
  while (state.closer && !stream.eol()) {
    if (stream.match(state.closer)) state.closer = '';
    else if (stream.next() === '\\') stream.next();
  }
  return kind;
}

function wordKind(word: string, stream: StringStream): string | null {
  if (stream.match(/^\s*=(?!=)|^\s*::?=/, false)) return 'propertyName';
  if (sqlKeywords.includes(word.toUpperCase())) return 'keyword';
  return stream.peek() === '(' ? 'keyword' : null;
}

const language = StreamLanguage.define<State>({
  startState: () => ({ closer: '' }),
  languageData: { commentTokens: { line: '///' } },
  token(stream, state) {
    if (state.closer) return finish(stream, state);
    if (stream.match(/^(\/\/|--).*/)) return 'comment';
    if (stream.match(/^#\w+|^\$\{[^}]*\}/)) return 'meta';
    if (stream.match(/^\d+(\.\d+)?(e[+-]?\d+)?/i)) return 'number';
    if (stream.match(/^[A-Za-z_]\w*/)) return wordKind(stream.current(), stream);
    if (stream.match(/^['"]|^\/\*/)) {
      state.closer = stream.current().replace('/*', '*/');
      return finish(stream, state);
    }
    stream.next();
    return null;
  },
});

const style = HighlightStyle.define(
  (['keyword', 'string', 'number', 'comment', 'meta', 'propertyName'] as const).map((name) => ({
    tag: tags[name],
    class: `token-${name}`,
  })),
);

export const highlighting: Extension = [language, syntaxHighlighting(style)];
