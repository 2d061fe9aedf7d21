import type { ComponentChildren, JSX } from 'preact';
import type { TimedRow } from '../data/feed';
import type { Column, Row, Stream } from '../data/types';
import { Table, timeColumn, type TableColumn } from './table';

export function valueColumn({ name, type }: Column): TableColumn<{ values: Row }> {
  const isNumber = ['Integer', 'Long', 'Double'].includes(type);
  return { head: name, value: ({ values }) => values[name] ?? null, isNumber };
}

interface Props {
  stream: Stream;
  rows: TimedRow[];
  newestFirst: boolean;
  children: ComponentChildren;
}

export function RowTable({ stream, rows, newestFirst, children }: Props): JSX.Element {
  const start = rows[0]?.start === null ? [] : [timeColumn<TimedRow>('valid from (UTC)', (row) => row.start)];
  return (
    <Table
      name={stream.name}
      columns={[...start, ...stream.columns.map(valueColumn)]}
      rows={rows}
      reversed={newestFirst}
      holds={newestFirst}
    >
      {children}
    </Table>
  );
}
