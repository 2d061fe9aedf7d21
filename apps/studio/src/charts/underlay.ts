// What Chart.js lacks: ranges, levels and shaded times under the lines, and one tooltip for all of them.
import { Interaction, type Chart, type InteractionModeFunction, type Plugin } from 'chart.js';
import { colour } from '../theme';
import type { AxisPlot, Point } from './plots';
import { markScale } from './time_axis';

declare module 'chart.js' {
  interface InteractionModeMap {
    nearestOfEach: InteractionModeFunction;
  }
}

/** The point of each series that is nearest to the pointer's time, unless that series has a gap there. */
Interaction.modes.nearestOfEach = (chart, { x }) => {
  const mostPixels = 40;
  const nearest = chart.getSortedVisibleDatasetMetas().flatMap(({ data, index: datasetIndex }) => {
    const distances = data.map((element) => (element.hasValue() ? Math.abs(element.x - (x ?? 0)) : Infinity));
    const distance = distances.reduce((least, each) => Math.min(least, each), Infinity);
    const index = distances.indexOf(distance);
    const element = data[index];
    return element && distance < Infinity ? [{ element, datasetIndex, index, distance }] : [];
  });
  const least = Math.min(...nearest.map(({ distance }) => distance));
  return nearest.filter(({ distance }) => distance <= least + mostPixels);
};

function drawRanges(chart: Chart): void {
  const { ctx } = chart;
  ctx.globalAlpha = 0.4;
  for (const meta of chart.getSortedVisibleDatasetMetas()) {
    const dataset = chart.data.datasets[meta.index];
    if (meta.yAxisID === markScale || !dataset || !meta.xScale || !meta.yScale) continue;
    ctx.fillStyle = String(dataset.borderColor);
    for (const { x, least, greatest, width = 0 } of dataset.data as Point[]) {
      if (least === undefined || greatest === undefined) continue;
      const top = meta.yScale.getPixelForValue(greatest);
      const left = meta.xScale.getPixelForValue(x - width / 2);
      const pixels = Math.max(2, meta.xScale.getPixelForValue(x + width / 2) - left);
      ctx.fillRect(left, top, pixels, Math.max(1, meta.yScale.getPixelForValue(least) - top));
    }
  }
}

export function underlay(current: () => Pick<AxisPlot, 'levels' | 'shaded'>): Plugin {
  return {
    id: 'underlay',
    beforeDatasetsDraw(chart) {
      const { ctx, chartArea: area, scales } = chart;
      const { shaded = [] } = current();
      if (!scales.x || !scales.y) return;
      ctx.save();
      ctx.beginPath();
      ctx.rect(area.left, area.top, area.width, area.height);
      ctx.clip();
      ctx.globalAlpha = 0.15;
      ctx.fillStyle = colour('bad');
      for (const { from, to } of shaded) {
        const left = scales.x.getPixelForValue(from);
        ctx.fillRect(
          left,
          area.top,
          Math.max(2, scales.x.getPixelForValue(Math.min(to, scales.x.max)) - left),
          area.height,
        );
      }
      drawRanges(chart);
      ctx.restore();
    },
    afterDatasetsDraw({ ctx, chartArea: area, scales }) {
      if (!scales.y) return;
      ctx.save();
      ctx.strokeStyle = colour('surface');
      ctx.lineWidth = 3;
      ctx.font = '12px system-ui, sans-serif';
      for (const { label, value, isAlarming } of current().levels ?? []) {
        const y = Math.round(scales.y.getPixelForValue(value));
        ctx.fillStyle = colour(isAlarming ? 'bad' : 'good');
        for (let x = area.left; x < area.right; x += 10) ctx.fillRect(x, y, 6, 1.5);
        const textY = isAlarming ? y - 4 : y + 14;
        ctx.strokeText(label, area.left + 4, textY);
        ctx.fillText(label, area.left + 4, textY);
      }
      ctx.restore();
    },
  };
}
