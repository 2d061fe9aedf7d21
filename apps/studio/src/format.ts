// Numbers and times as people read them. Times are UTC, as in the output of the command.

const whole = new Intl.NumberFormat('en');
const rough = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const brief = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 5 });
const full = new Intl.NumberFormat('en', { maximumSignificantDigits: 15 });

type Units = [size: number, name: string][];
const timeUnits: Units = [
  [1e-9, 'ns'],
  [1e-6, 'µs'],
  [1e-3, 'ms'],
  [1, 's'],
  [60, 'min'],
  [3600, 'h'],
  [86_400, 'd'],
];

export function countText(count: number): string {
  return whole.format(count);
}

export function counted(count: number, noun: string): string {
  return `${countText(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function shareText(share: number): string {
  return `${Math.round(share * 100)}%`;
}

export function rateText(perSecond: number): string {
  return `${rough.format(perSecond)}/s`;
}

function unitFor(value: number, units: Units): Units[0] {
  return units.findLast(([least]) => value >= least) ?? units[0] ?? [1, ''];
}

/** The labels of an axis, all with enough digits to tell them apart. Durations count `unitSeconds`. */
export function tickTexts(values: number[], unitSeconds?: number): string[] {
  const largest = Math.max(...values.map(Math.abs));
  if (unitSeconds !== undefined) {
    // Round counts are not round in minutes.
    const [size, unit] = unitFor(
      largest * unitSeconds,
      timeUnits.filter(([each]) => each <= Math.max(1, unitSeconds)),
    );
    return values.map((value) => `${full.format(Number(((value * unitSeconds) / size).toPrecision(13)))} ${unit}`);
  }
  const exact = values.map((value) => Number(value.toPrecision(15)));
  if (largest !== 0 && (largest < 1e-5 || largest >= 1e15)) return exact.map((value) => value.toExponential());
  const isBrief = exact.every((value) => Number(value.toPrecision(5)) === value);
  return exact.map((value) => (isBrief ? brief.format(value).replace(/B$/, 'G') : full.format(value)));
}

function scaled(value: number, units: Units): string {
  const [size, unit] = unitFor(value, units);
  return `${Number((value / size).toPrecision(3))} ${unit}`;
}

export function durationText(seconds: number): string {
  return seconds === 0 ? '0 s' : scaled(seconds, timeUnits);
}

export function bytesText(bytes: number): string {
  return scaled(bytes, [
    [1, 'B'],
    [1e3, 'kB'],
    [1e6, 'MB'],
    [1e9, 'GB'],
  ]);
}

export function timeText(milliseconds: number): string {
  return new Date(milliseconds)
    .toISOString()
    .replace('T', ' ')
    .replace(/(\.000)?Z$/, '');
}

export function heartbeatText(node: { ended: boolean; heartbeat: string | null }): string {
  if (node.ended) return 'ended';
  return node.heartbeat ? timeText(Date.parse(node.heartbeat)) : 'none yet';
}

export function shortened(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}
