// Draws a plot with Chart.js.
import * as charts from 'chart.js';
import type { JSX } from 'preact';
import { useContext, useEffect, useRef } from 'preact/hooks';
import { counted, shortened, tickTexts, timeText } from '../format';
import { colour, ThemeContext } from '../theme';
import { mostSeries, type AxisPlot, type CategoryPlot, type Plot, type Point, type Series } from './plots';
import { markLines, markScale, placeTimeTicks, timeTickText } from './time_axis';
import { underlay } from './underlay';

const { Chart } = charts;
Chart.register(charts.LineController, charts.BarController, charts.PieController, charts.LinearScale);
Chart.register(charts.CategoryScale, charts.LineElement, charts.PointElement, charts.BarElement, charts.ArcElement);
Chart.register(charts.Legend, charts.Tooltip, markLines);
Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.font.family = 'system-ui, sans-serif';
Object.assign(Chart.defaults.plugins.legend.labels, { usePointStyle: true, boxWidth: 8, boxHeight: 8 });

const longestLabel = 40;

function numberTicks(unitSeconds?: number): Partial<charts.TickOptions> {
  return {
    callback: (_value, index, ticks) =>
      tickTexts(
        ticks.map(({ value }) => value),
        unitSeconds,
      )[index],
  };
}

/** The least and greatest value that a plot has. */
function valueRange({ series }: AxisPlot, more: number[] = []): [number, number] {
  const values = series.flatMap(({ points }) =>
    points.flatMap(({ y, least, greatest }) => [least ?? y, greatest ?? y]),
  );
  const finite = [...values, ...more].filter(Number.isFinite);
  return [finite.reduce((a, b) => Math.min(a, b), Infinity), finite.reduce((a, b) => Math.max(a, b), -Infinity)];
}

function valueText({ y, least, greatest }: Point, unitSeconds?: number): string {
  const text = (value: number): string => (unitSeconds ? tickTexts([value], unitSeconds)[0] : undefined) ?? `${value}`;
  if (least === undefined || greatest === undefined) return text(y);
  return `${text(Number(y.toPrecision(6)))} on average, from ${text(least)} to ${text(greatest)}`;
}

/** A pie may have two slices for each colour, of which the second is paler. */
function seriesColour(index: number): string {
  return colour(`series-${index % mostSeries}`) + (index < mostSeries ? '' : '70');
}

function datasetOf({ label, style, points, colour: index }: Series): charts.ChartDataset<'line'> {
  const paint = seriesColour(index);
  const fewPoints = 50;
  const isAlone = (i: number): boolean => isNaN(points[i - 1]?.y ?? NaN) && isNaN(points[i + 1]?.y ?? NaN);
  const hasDots = style === 'dots' || (style !== 'fit' && points.length < fewPoints);
  return {
    label: shortened(label, longestLabel),
    data: points,
    borderColor: paint,
    backgroundColor: paint,
    showLine: style !== 'dots',
    stepped: style === 'steps' && 'before',
    borderWidth: { line: 1.5, steps: 1.5, dots: 0, fit: 2.5 }[style],
    pointStyle: style === 'fit' ? 'line' : 'circle',
    pointRadius: hasDots ? 2.5 : points.map((_, i) => (isAlone(i) ? 2 : 0)),
    order: style === 'fit' ? 0 : 1,
  };
}

function axisChart(plot: AxisPlot): charts.ChartConfiguration<'line'> {
  const marks = (plot.marks ?? []).map(({ label, times }, i): charts.ChartDataset<'line'> => ({
    label,
    data: times.map((x) => ({ x, y: i })),
    yAxisID: markScale,
    backgroundColor: i === 0 ? colour('bad') : seriesColour(mostSeries - 1 - (i % mostSeries)),
    borderWidth: 0,
    showLine: false,
    pointStyle: 'triangle',
    pointRadius: 5,
    order: 2,
  }));
  const xText = plot.xIsTime ? timeText : String;
  const callbacks: Partial<charts.TooltipCallbacks<'line'>> = {
    title: ([item]) => xText(item?.parsed.x ?? 0),
    label: ({ dataset, raw }) =>
      dataset.yAxisID === markScale ? dataset.label : `${dataset.label}: ${valueText(raw as Point, plot.yUnit)}`,
  };
  const levels = (plot.levels ?? []).map(({ value }) => value);
  const [least, greatest] = valueRange(plot, levels);
  return {
    type: 'line',
    data: { datasets: [...plot.series.map(datasetOf), ...marks] },
    options: {
      parsing: false,
      interaction: { mode: 'nearestOfEach', intersect: false },
      plugins: { tooltip: { callbacks, position: 'nearest' } },
      scales: {
        x: {
          type: 'linear',
          min: plot.xRange?.from,
          max: plot.xRange?.to,
          title: { display: !plot.xIsTime, text: plot.xLabel },
          afterBuildTicks: plot.xIsTime ? placeTimeTicks : undefined,
          ticks: plot.xIsTime
            ? { callback: timeTickText, maxRotation: 0, autoSkip: false }
            : { ...numberTicks(), includeBounds: false },
        },
        y: {
          type: 'linear',
          grace: marks.length + levels.length > 0 ? '8%' : 0,
          ...(least <= greatest && { suggestedMin: least, suggestedMax: greatest }),
          title: { display: !!plot.yLabel, text: plot.yLabel },
          ticks: numberTicks(plot.yUnit),
        },
        [markScale]: { type: 'linear', axis: 'y', display: false, min: -0.5, max: 20 },
      },
    },
  };
}

function categoryChart({ kind, labels, series, yUnit }: CategoryPlot): charts.ChartConfiguration<'bar' | 'pie'> {
  const datasets = series.map(({ label, values }, i) => ({
    label,
    data: values,
    backgroundColor: kind === 'pie' ? labels.map((_, slice) => seriesColour(slice)) : seriesColour(i),
    borderColor: colour('surface'),
  }));
  return {
    type: kind,
    data: { labels: labels.map((label) => shortened(label, longestLabel)), datasets },
    options:
      kind === 'pie' ? { plugins: { legend: { display: false } } } : { scales: { y: { ticks: numberTicks(yUnit) } } },
  };
}

/** For those who cannot see the canvas. */
function describe(plot: Plot): string {
  if (plot.kind !== 'axes') {
    const values = plot.labels.map((label, i) => `${label}: ${plot.series.map(({ values }) => values[i]).join(', ')}`);
    return `${plot.kind} chart. ${values.join('; ')}`;
  }
  const series = plot.series.map(({ label, points, style }) => {
    const drawn = points.filter(({ y }) => !isNaN(y)).length;
    const gaps = drawn < points.length ? ` and ${counted(points.length - drawn, 'gap')}` : '';
    return `${label}: ${counted(drawn, 'point')}${gaps}${style === 'steps' ? ' in steps' : ''}`;
  });
  const marks = (plot.marks ?? []).map(({ label, times }) => `${label}: ${counted(times.length, 'mark')}`);
  const levels = (plot.levels ?? []).map(({ label }) => label);
  const shaded = plot.shaded ? [`${counted(plot.shaded.length, 'incident')} shaded`] : [];
  const [least, greatest] = valueRange(plot);
  const values = least <= greatest ? ` Values from ${tickTexts([least, greatest], plot.yUnit).join(' to ')}.` : '';
  const along = [plot.xRange?.from ?? 0, plot.xRange?.to ?? 0].map((x) => (plot.xIsTime ? timeText(x) : x));
  return `line chart. ${[...series, ...marks, ...levels, ...shaded].join('; ')}.${values} Along ${along.join(' to ')}.`;
}

/** The canvas would cut off a legend that does not fit. */
function PieLegend({ labels }: { labels: string[] }): JSX.Element {
  return (
    <ul class="slices" aria-label="Legend" tabIndex={0}>
      {labels.map((label, i) => (
        <li key={label}>
          <span style={{ background: seriesColour(i) }} /> {shortened(label, longestLabel)}
        </li>
      ))}
    </ul>
  );
}

export function PlotView({ plot }: { plot: Plot }): JSX.Element {
  const theme = useContext(ThemeContext);
  const canvas = useRef<HTMLCanvasElement>(null);
  const chart = useRef<charts.Chart>();
  const drawn = useRef(plot);
  drawn.current = plot;
  useEffect(
    () => () => {
      chart.current?.destroy();
      chart.current = undefined;
    },
    [plot.kind, theme],
  );
  useEffect(() => {
    Chart.defaults.color = colour('quiet');
    Chart.defaults.borderColor = colour('grid');
    const wanted = (plot.kind === 'axes' ? axisChart(plot) : categoryChart(plot)) as charts.ChartConfiguration;
    if (!chart.current) {
      const plugins = [underlay(() => (drawn.current.kind === 'axes' ? drawn.current : {}))];
      if (canvas.current)
        chart.current = new Chart(canvas.current, { ...wanted, plugins: plot.kind === 'axes' ? plugins : [] });
      return;
    }
    // A dataset that stays the same object stays hidden, if the user has hidden it.
    const { data } = chart.current;
    data.datasets = wanted.data.datasets.map((dataset, i) =>
      Object.assign(data.datasets[i] ?? {}, { yAxisID: 'y', stepped: false }, dataset),
    );
    data.labels = wanted.data.labels;
    chart.current.options = wanted.options ?? {};
    chart.current.update();
  }, [plot, theme]);
  return (
    <>
      {' '}
      <div class="plot">
        <canvas ref={canvas} role="img" aria-label={describe(plot)} />
      </div>
      {plot.kind === 'pie' && <PieLegend labels={plot.labels} />}
    </>
  );
}
