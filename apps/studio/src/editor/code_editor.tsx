// CodeMirror, with one problem at a time marked in place.
import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  completionKeymap,
} from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { bracketMatching } from '@codemirror/language';
import { lintGutter, lintKeymap, setDiagnostics, type Diagnostic } from '@codemirror/lint';
import type { Text } from '@codemirror/state';
import { drawSelection, EditorView, keymap, lineNumbers, placeholder } from '@codemirror/view';
import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { complete, type Vocabulary } from './completion';
import { highlighting } from './highlighting';

export interface Mark {
  message: string;
  /** Both from 1. Columns count characters. */
  line: number;
  column: number;
}

interface Props {
  /** Only the first counts. Another text needs another editor, whose history cannot bring the old one back. */
  text: string;
  hint: string;
  mark?: Mark;
  vocabulary: Vocabulary;
  onChange: (text: string) => void;
  onSubmit: () => void;
}

function diagnosticFor({ message, line, column }: Mark, doc: Text): Diagnostic {
  const { from: lineStart, text } = doc.line(Math.min(line, doc.lines));
  const offset = line > doc.lines ? text.length : [...text].slice(0, column - 1).join('').length;
  const length = /^(\w+|.)/u.exec(text.slice(offset))?.[0].length ?? 0;
  return { from: lineStart + offset, to: lineStart + offset + length, severity: 'error', message };
}

export function CodeEditor(props: Props): JSX.Element {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>();
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    const submit = (): boolean => {
      latest.current.onSubmit();
      return true;
    };
    const editor = new EditorView({
      doc: props.text,
      parent: parent.current ?? undefined,
      extensions: [
        [lineNumbers(), lintGutter(), history(), drawSelection(), bracketMatching(), closeBrackets(), highlighting],
        autocompletion({
          defaultKeymap: false,
          interactionDelay: 0,
          override: [(context) => complete(context, latest.current.vocabulary)],
        }),
        // Enter never completes. Without a completion Tab is left alone, so that the keyboard can leave the editor.
        keymap.of([{ key: 'Tab', run: acceptCompletion }, ...completionKeymap.filter(({ key }) => key !== 'Enter')]),
        keymap.of([{ key: 'Mod-Enter', run: submit }, ...closeBracketsKeymap, ...defaultKeymap]),
        keymap.of([...historyKeymap, ...lintKeymap]),
        placeholder(props.hint),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ 'aria-label': 'Plan' }),
        EditorView.updateListener.of(({ docChanged, state }) => {
          if (docChanged) latest.current.onChange(state.doc.toString());
        }),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, []);

  useEffect(() => {
    const state = view.current?.state;
    if (state) view.current?.dispatch(setDiagnostics(state, props.mark ? [diagnosticFor(props.mark, state.doc)] : []));
  }, [props.mark]);

  return <div class="code" ref={parent} />;
}
