// A chart that zooms and pans: by its buttons, by dragging, and by the wheel with Ctrl.
import type { ComponentChildren, JSX } from 'preact';
import { useMemo, useRef, useState } from 'preact/hooks';
import type { Range } from '../data/types';
import { PlotView } from './chart';
import { extentOf, type AxisPlot } from './plots';

interface Props {
  plot: AxisPlot;
  /** Hears of each change. Nothing is the whole plot. */
  onZoom?: (range: Range | undefined) => void;
  /** The beginning of the footer. */
  children?: ComponentChildren;
}

export function ZoomablePlot({ plot, onZoom, children }: Props): JSX.Element {
  const [zoom, setZoom] = useState<Range>();
  const shown = useMemo(() => ({ ...plot, xRange: zoom ?? extentOf(plot) }), [plot, zoom]);
  const { from, to } = shown.xRange;
  const width = to - from;
  const show = (range?: Range): void => {
    const narrowest = plot.xIsTime ? 1 : Math.abs(from) * 1e-12;
    const widest = plot.xIsTime ? 500 * 365 * 86_400_000 : Number.MAX_VALUE;
    if (range && !(range.to - range.from > narrowest && range.to - range.from < widest)) return;
    setZoom(range);
    onZoom?.(range);
  };
  const pan = (share: number): void => show({ from: from + share * width, to: to + share * width });
  const scale = (factor: number, at = 0.5): void => {
    const fixed = from + at * width;
    show({ from: fixed - at * width * factor, to: fixed + (1 - at) * width * factor });
  };
  const draggedFrom = useRef<number>();
  const drag = ({ buttons, clientX, currentTarget }: JSX.TargetedPointerEvent<HTMLElement>): void => {
    const before = buttons === 1 ? draggedFrom.current : undefined;
    if (before === undefined || Math.abs(before - clientX) < 4) return;
    draggedFrom.current = clientX;
    pan((before - clientX) / currentTarget.clientWidth);
  };
  const wheel = (event: JSX.TargetedWheelEvent<HTMLElement>): void => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    scale(event.deltaY > 0 ? 1.25 : 0.8, event.offsetX / event.currentTarget.clientWidth);
  };
  const button = (label: string, sign: string, act: () => void): JSX.Element => (
    <button aria-label={label} title={label} onClick={act}>
      {sign}
    </button>
  );
  return (
    <>
      <div
        class="pannable"
        onPointerDown={({ clientX }) => (draggedFrom.current = clientX)}
        onPointerLeave={() => (draggedFrom.current = undefined)}
        onPointerMove={drag}
        onWheel={wheel}
      >
        <PlotView plot={shown} />
      </div>
      <footer class="chips">
        <span class="grow">
          {children} {plot.note}
        </span>
        {button('Pan left', '‹', () => pan(-0.5))}
        {button('Zoom out', '−', () => scale(2))}
        {button('Zoom in', '+', () => scale(0.5))}
        {button('Pan right', '›', () => pan(0.5))}
        <button aria-disabled={!zoom} onClick={() => show()}>
          Reset
        </button>
      </footer>
    </>
  );
}
