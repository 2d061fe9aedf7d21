// The numbers in a rule that a back-test can vary.

export interface Tunable {
  label: string;
  value: string;
  /** The text in which the define `name` stands for it. */
  plan: string;
  name: string;
}

const sweptName = 'SWEPT_VALUE';

/** Each define that is a number, and each number with which something is compared, outside comments. */
export function tunablesIn(plan: string): Tunable[] {
  const pattern =
    /(?:--|\/\/).*|\/\*[^]*?\*\/|^[ \t]*#DEFINE\s+(\w+)\s+(-?[\d.]+)\s*$|[\w.)"}]+\s*[<>]=?\s*(-?\d+(?:\.\d+)?)\b/gim;
  return [...plan.matchAll(pattern)].flatMap(({ 0: text, 1: define, 2: value, 3: compared, index }): Tunable[] => {
    if (define && value) return [{ label: define, value, plan, name: define }];
    if (!compared) return [];
    const end = index + text.length;
    const varied = `${plan.slice(0, end - compared.length)}\${${sweptName}}${plan.slice(end)}`;
    return [{ label: text, value: compared, plan: varied, name: sweptName }];
  });
}
