// Beside the editor: the streams and files that a query can read, with their columns.
import type { JSX } from 'preact';
import type { Column, Stream } from '../data/types';
import type { DataFile } from '../editor/use_files';

function Columns({ columns }: { columns: Column[] }): JSX.Element {
  return <dl>{columns.map(({ name, type }) => [<dt>{name}</dt>, <dd>{type}</dd>])}</dl>;
}

export function Readable(props: { streams: Stream[]; files: DataFile[]; look: (name: string) => void }): JSX.Element {
  const { streams, files, look } = props;
  return (
    <aside class="card" aria-label="Streams and files to read">
      <p class="quiet">
        Ctrl+Space offers completions and Tab takes one. F8 goes to the error, and Ctrl+Enter adds the query.
      </p>
      <h2>Streams</h2>
      {streams.length === 0 && <p>There is none yet. Read a file, or declare a source with CREATE STREAM.</p>}
      {streams.map(({ name, columns }) => (
        <details key={name}>
          <summary>{name}</summary>
          <Columns columns={columns} />
        </details>
      ))}
      {files.length > 0 && <h2>Files</h2>}
      {files.map(({ name, columns, problem }) => (
        <details key={name} onToggle={({ currentTarget }) => currentTarget.open && look(name)}>
          <summary>{name}</summary>
          {columns ? <Columns columns={columns} /> : <p class={problem ? 'bad' : 'quiet'}>{problem ?? 'Loading…'}</p>}
        </details>
      ))}
    </aside>
  );
}
