// Completion from the catalogue and from the streams that are running.
import type { Completion, CompletionContext, CompletionResult } from '@codemirror/autocomplete';
import type { Catalogue, Column, Language, Stream } from '../data/types';
import { sqlKeywords } from './highlighting';
import { quotedText, type DataFile } from './use_files';

export interface Vocabulary {
  catalogue?: Catalogue;
  streams: Stream[];
  files: DataFile[];
  language: Language;
}

const directives = `#DEFINE #UNDEF #INCLUDE #IF #IFDEF #IFNDEF #ELSE #ENDIF #LOOP #ENDLOOP #PARSER #QNAME #QUERY
  #DOREWRITE #DOQUERYSHARING`.split(/\s+/);

interface Surroundings {
  /** The brackets that are open, each with the word before it. */
  open: { bracket: string; word: string }[];
  /** The string that is open, with its quote. */
  string?: string;
  inComment: boolean;
}

const sqlTokens = /(\w*)\s?([([{])|[)\]}]|\w+|(?:\/\/|--).*|\/\*[^]*?(?:\*\/|$)|(['"`])(?:(?!\3)[^])*(\3)?/g;
const pqlTokens = /(\w*)\s?([([{])|[)\]}]|\w+|\/\/.*|\/\*[^]*?(?:\*\/|$)|(['"])(?:\\[^]|(?!\3)[^\\])*(\3)?/g;

/** At the end of the text. */
function surroundings(text: string, isSql: boolean): Surroundings {
  const found: Surroundings = { open: [], inComment: false };
  for (const { 0: token, 1: word = '', 2: bracket, 3: quote, 4: closed, index } of text.matchAll(
    isSql ? sqlTokens : pqlTokens,
  )) {
    found.string = quote && !closed ? token : undefined;
    found.inComment = /^(\/\/|--|\/\*(?![^]*\*\/$))/.test(token) && index + token.length === text.length;
    if (bracket) found.open.push({ bracket, word });
    else if (/^[)\]}]/.test(token)) found.open.pop();
  }
  return found;
}

export function mentions(text: string, name: string): boolean {
  const literal = name.replace(/[^\p{L}\p{N}_ ]/gu, (sign) => `\\u{${sign.codePointAt(0)?.toString(16)}}`);
  return new RegExp(`(?<!\\w)${literal}(?!\\w)`, 'iu').test(text);
}

export function quotedName(name: string, isSql: boolean): string {
  if (/^[A-Za-z_]\w*$/.test(name) && !(isSql && sqlKeywords.includes(name.toUpperCase()))) return name;
  return isSql ? `"${name.replaceAll('"', '""')}"` : `{${name}}`;
}

function columnsIn({ streams, files }: Vocabulary, text: string): Column[] {
  const mentioned = [...streams, ...files].filter(({ name }) => mentions(text, name));
  const columns = (mentioned.length > 0 ? mentioned : streams).flatMap((each) => each.columns ?? []);
  return [...new Map(columns.map((column) => [column.name, column])).values()];
}

function expressionWords(vocabulary: Vocabulary, text: string, isSql: boolean): Completion[] {
  const { catalogue } = vocabulary;
  return [
    ...columnsIn(vocabulary, text).map(({ name, type }) => ({
      label: name,
      apply: quotedName(name, isSql),
      detail: type,
      type: 'variable',
      boost: 1,
    })),
    ...(catalogue?.functions ?? []).map((f) => ({
      label: f.name,
      detail: f.signature,
      info: f.help,
      type: 'function',
    })),
    ...(catalogue?.aggregates ?? []).map(({ name, help }) => ({ label: name, info: help, type: 'function' })),
  ];
}

function streamNames({ streams }: Vocabulary, text: string, isSql: boolean, boost = 2): Completion[] {
  const declared = [...text.matchAll(/^\s*(\w+)\s*:{0,2}=\s*\w+\(/gm)].map(([, name = '']) => name);
  const names = new Set([...streams.map(({ name }) => name).filter((name) => !name.includes('.')), ...declared]);
  return [...names].map((label) => ({
    label,
    apply: isSql ? quotedName(label, true) : label,
    detail: 'stream',
    type: 'namespace',
    boost,
  }));
}

function sqlOptions(before: string, text: string, vocabulary: Vocabulary): Completion[] {
  const keywords = sqlKeywords.map((label) => ({ label, type: 'keyword' }));
  const files = vocabulary.files.map(({ name }) => ({ label: name, apply: quotedText(name), detail: 'file' }));
  const wantsStream = /\b(FROM(\s+\w+(\s+\w+)?\s*,)*|JOIN|ALERT\s+\S+\s+ON)\s*$/i.test(before);
  return [
    ...keywords,
    ...files,
    ...streamNames(vocabulary, text, true, wantsStream ? 2 : -1),
    ...expressionWords(vocabulary, text, true),
  ];
}

function pqlOptions(
  before: string,
  { open, string }: Surroundings,
  text: string,
  vocabulary: Vocabulary,
): Completion[] {
  if (string) return expressionWords(vocabulary, text, false);
  const operators = vocabulary.catalogue?.operators ?? [];
  if (open.at(-1)?.bracket === '{') {
    const operator = operators.find(({ name }) => name === open.at(-2)?.word.toUpperCase());
    return (/[{,]\s*$/.test(before) ? (operator?.parameters ?? []) : []).map(({ name, kind, help, required }) => ({
      label: name,
      apply: `${name}=`,
      detail: kind,
      info: help,
      type: 'property',
      boost: required ? 1 : 0,
    }));
  }
  const calls = operators.map(({ name, help, example }) => ({
    label: name,
    info: `${help}\n\n${example}`,
    type: 'class',
  }));
  return [...calls, ...streamNames(vocabulary, text, false)];
}

export function complete(context: CompletionContext, vocabulary: Vocabulary): CompletionResult | null {
  const text = context.state.doc.toString();
  const before = text.slice(0, context.pos);
  const parser = [...before.matchAll(/^\s*#PARSER\s+(\w+)/gim)].at(-1)?.[1] ?? vocabulary.language;
  const isSql = parser.toLowerCase() !== 'pql';
  const around = surroundings(before, isSql);
  if (around.inComment) return null;
  if (around.string) {
    const from = context.pos - around.string.length + 1;
    const isPath = /\b(FROM|JOIN|ON|filename\s*=)\s*'$/i.test(text.slice(0, from));
    if (isPath)
      return {
        from,
        options: vocabulary.files.map(({ name }) => ({ label: name, apply: quotedText(name).slice(1, -1) })),
      };
    const isName = isSql && around.string.startsWith('"');
    if (isName)
      return { from, options: columnsIn(vocabulary, text).map(({ name, type }) => ({ label: name, detail: type })) };
    if (isSql) return null;
  }
  const word = context.matchBefore(/#\w*|[A-Za-z_\u00c0-\u1fff][\w\u00c0-\u1fff]*/);
  if (!word && !context.explicit) return null;
  const from = word?.from ?? context.pos;
  const options = word?.text.startsWith('#')
    ? directives.map((label) => ({ label, type: 'keyword' }))
    : isSql
      ? sqlOptions(text.slice(0, from), text, vocabulary)
      : pqlOptions(text.slice(0, from), around, text, vocabulary);
  return { from, options, validFor: /^#?\w*$/ };
}
