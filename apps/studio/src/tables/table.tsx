// A table that pages, and downloads all its rows as CSV.
import type { ComponentChildren, JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Cell } from '../data/types';
import { countText, shortened, timeText } from '../format';
import { csvText, download } from './csv';

export interface TableColumn<T> {
  head: string;
  /** What is downloaded, and without a `view` also shown. A column without it is not downloaded. */
  value?: (row: T) => Cell;
  view?: (row: T) => ComponentChildren;
  isNumber?: boolean;
}

interface Props<T> {
  name: string;
  columns: TableColumn<T>[];
  rows: T[];
  pageRows?: number;
  /** Shows the rows from the last to the first. */
  reversed?: boolean;
  /** Past the first page the rows stand still, or new ones would push them from page to page. */
  holds?: boolean;
  children?: ComponentChildren;
}

const longestCell = 300;

export function numberColumn<T>(head: string, read: (row: T) => number | null, text = countText): TableColumn<T> {
  const view = (row: T): string => (read(row) === null ? '' : text(read(row) ?? 0));
  return { head, value: read, view, isNumber: true };
}

/** `read` gives milliseconds. */
export function timeColumn<T>(head: string, read: (row: T) => number | null): TableColumn<T> {
  const value = (row: T): Cell => (read(row) === null ? null : new Date(read(row) ?? 0).toISOString());
  return { head, value, view: (row) => read(row) !== null && timeText(read(row) ?? 0) };
}

function cellView(cell: Cell = null): JSX.Element | string {
  return cell === null ? <span class="quiet">null</span> : shortened(String(cell), longestCell);
}

export function Table<T>({
  name,
  columns,
  pageRows = 100,
  reversed,
  holds,
  children,
  ...props
}: Props<T>): JSX.Element {
  const [wantedPage, setPage] = useState(0);
  const held = useRef(props.rows);
  const isHeld = holds && wantedPage > 0;
  if (!isHeld) held.current = props.rows;
  const rows = held.current;
  const lastPage = Math.max(0, Math.ceil(rows.length / pageRows) - 1);
  const page = Math.min(wantedPage, lastPage);
  const [first, end] = [page * pageRows, Math.min(rows.length, (page + 1) * pageRows)];
  const shown = reversed ? rows.slice(rows.length - end, rows.length - first).reverse() : rows.slice(first, end);
  const save = (): void => {
    const saved = columns.filter(({ value }) => value);
    const lines = props.rows.map((row) => saved.map(({ value }) => value?.(row) ?? null));
    download(`${name}.csv`, csvText([saved.map(({ head }) => head), ...lines]));
  };
  const turn = (label: string, sign: string, to: number): JSX.Element => {
    const target = Math.max(0, Math.min(lastPage, to));
    return (
      <button aria-label={label} title={label} aria-disabled={target === page} onClick={() => setPage(target)}>
        {sign}
      </button>
    );
  };
  return (
    <>
      <div class="scroll" tabIndex={0} role="region" aria-label={`Rows of ${name}`}>
        <table>
          <thead>
            <tr>
              {columns.map(({ head, isNumber }, i) => (
                <th key={i} class={isNumber ? 'number' : ''}>
                  {head}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((row, position) => (
              <tr key={position}>
                {columns.map(({ value, view, isNumber }, i) => (
                  <td key={i} class={isNumber ? 'number' : ''}>
                    {view ? view(row) : cellView(value?.(row))}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <footer class="chips">
        <span class="grow">
          {children} {isHeld && <span class="warn">Newer rows show on the first page.</span>}
        </span>
        {lastPage > 0 && (
          <>
            {turn('First page', '«', 0)}
            {turn('Previous page', '‹', page - 1)}
            <span>{`${countText(first + 1)}–${countText(end)}`}</span>
            {turn('Next page', '›', page + 1)}
            {turn('Last page', '»', lastPage)}
          </>
        )}
        <button onClick={save}>Download CSV</button>
      </footer>
    </>
  );
}
