// The grid of panels that the dashboard and a report share.
import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Choice, Empty } from '../controls';
import { useRows, useStreams } from '../data/feed';
import { mostPanels, panelFor, viewOf, views, type Panel } from './layout';
import { PanelBody } from './panel_body';
import { PanelSettings } from './panel_settings';

interface CardProps {
  panel: Panel;
  set: (change: Partial<Panel>) => void;
  move: (by: number) => void;
  remove: () => void;
}

function PanelCard({ panel, set, move, remove }: CardProps): JSX.Element {
  const [editing, setEditing] = useState(false);
  const stream = useStreams().find(({ name }) => name === panel.stream);
  const show = (view: Panel['view']): void =>
    set({ view, isGuess: false, y: panel.y.length === 0 && stream ? panelFor(stream, []).y : panel.y });
  const [own] = useRows([panel.stream]);
  const title = panel.title || panel.stream;
  const leaving = (act: () => void) => (): void => {
    setEditing(false);
    act();
  };
  return (
    <section class={panel.wide ? 'card panel wide' : 'card panel'} aria-label={title}>
      <header>
        <h2>
          {title} {panel.title && <span class="quiet">{panel.stream}</span>}
        </h2>
        <Choice
          label="Shown as"
          hideLabel
          value={viewOf(panel, own)}
          options={views.filter((view) => view !== 'regression' || stream?.regression || view === panel.view)}
          onChange={(view) => show(view as Panel['view'])}
        />
        <button aria-expanded={editing} onClick={() => setEditing(!editing)}>
          Settings
        </button>
        <button aria-label="Close panel" title="Close panel" onClick={leaving(remove)}>
          ×
        </button>
      </header>
      {editing && (
        <div class="settings">
          <PanelSettings panel={panel} set={set} />
          <button onClick={() => set({ wide: !panel.wide })}>{panel.wide ? 'Narrower' : 'Wider'}</button>
          <button onClick={leaving(() => move(-1))}>Move earlier</button>
          <button onClick={leaving(() => move(1))}>Move later</button>
        </div>
      )}
      <div class="body">
        <PanelBody panel={panel} />
      </div>
    </section>
  );
}

interface PanelsProps {
  panels: Panel[];
  onChange: (panels: Panel[]) => void;
}

export function AddPanel({ panels, onChange }: PanelsProps): JSX.Element {
  const streams = useStreams();
  const [chosen, setChosen] = useState('');
  const stream = streams.find(({ name }) => name === chosen) ?? streams[0];
  const isFull = panels.length >= mostPanels;
  return (
    <>
      <Choice
        label="Stream"
        value={stream?.name ?? ''}
        options={streams.map(({ name }) => name)}
        onChange={setChosen}
      />
      <button
        disabled={isFull}
        title={isFull ? `A layout has at most ${mostPanels} panels` : undefined}
        onClick={() => stream && onChange([panelFor(stream, streams), ...panels])}
      >
        Add panel
      </button>
    </>
  );
}

export function Panels({ panels, onChange }: PanelsProps): JSX.Element {
  const grid = useRef<HTMLDivElement>(null);
  // The button that moves or closes a panel goes away, and would take the keyboard's focus with it.
  const focused = useRef<number>();
  useLayoutEffect(() => {
    if (focused.current === undefined) return;
    const card = grid.current?.children[Math.min(focused.current, panels.length - 1)];
    (card?.querySelector<HTMLElement>('[aria-expanded]') ?? grid.current)?.focus();
    focused.current = undefined;
  }, [panels]);
  const arrange = (changed: Panel[], position: number): void => {
    focused.current = position;
    onChange(changed);
  };
  const move = (from: number, to: number, panel: Panel): void =>
    arrange(panels.toSpliced(from, 1).toSpliced(to, 0, panel), to);
  return (
    <div ref={grid} class={panels.length > 0 ? 'grid' : ''} tabIndex={panels.length > 0 ? undefined : -1}>
      {panels.length === 0 && <Empty>There is no panel. Choose a stream above and add one.</Empty>}
      {panels.map((panel, i) => (
        <PanelCard
          key={`${panel.stream} ${panels.slice(i).filter(({ stream }) => stream === panel.stream).length}`}
          panel={panel}
          set={(change) => onChange(panels.with(i, { ...panel, ...change }))}
          move={(by) => move(i, Math.max(0, i + by), panel)}
          remove={() => arrange(panels.toSpliced(i, 1), i)}
        />
      ))}
    </div>
  );
}
