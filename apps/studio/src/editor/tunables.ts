// The numbers in a rule that a back-test can vary.

export interface Tunable {
  label: string;
  value: string;
  /** The text in which the define `name` stands for it. */
  plan: string;
  name: string;
}

const sweptName = 'SWEPT_VALUE';

const comment = /(?:--|\/\/).*|\/\*[^]*?\*\//g;
const number = /-?(?<![\w.])(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?(?![\w.])/gi;
const brackets = String.raw`\((?:[^()]|\([^()]*\))*\)`;
/** A column, a define, a call or something in brackets. */
const operand = String.raw`(?:(?:[\p{L}\p{N}_.]+|"[^"]*"|\$?\{[^{}]*\})(?:${brackets})?|${brackets})`;
const comparedBefore = new RegExp(String.raw`${operand}(?:\s*[<>]=?|\s+(?:NOT\s+)?BETWEEN(?:\s+\S+\s+AND)?)\s*$`, 'iu');
const comparedAfter = new RegExp(String.raw`^\s*[<>]=?\s*${operand}`, 'u');
const longestOperand = 100;

function tunableAt(plan: string, code: string, index: number, value: string): Tunable | undefined {
  const end = index + value.length;
  const before = code.slice(Math.max(0, index - longestOperand), index);
  const define = /#DEFINE\s+(\w+)[ \t]+$/i.exec(before)?.[1];
  if (define && /^[ \t\r]*(\n|$)/.test(code.slice(end))) return { label: define, value, plan, name: define };
  const left = comparedBefore.exec(before)?.[0];
  const right = comparedAfter.exec(code.slice(end, end + longestOperand))?.[0];
  if (!left && !right) return undefined;
  const label = (left ? left + value : value + right).replace(/\s+/g, ' ');
  return { label, value, plan: `${plan.slice(0, index)}\${${sweptName}}${plan.slice(end)}`, name: sweptName };
}

/** Each define that is a number, and each number with which something is compared, outside comments. Labels differ. */
export function tunablesIn(plan: string): Tunable[] {
  const code = plan.replace(comment, (text) => text.replace(/[^\n]/g, ' '));
  const all = [...code.matchAll(number)].flatMap(({ 0: value, index }) => tunableAt(plan, code, index, value) ?? []);
  return all.map((each) => {
    const alike = all.filter(({ label }) => label === each.label);
    return alike.length > 1
      ? { ...each, label: `${each.label} (${alike.indexOf(each) + 1} of ${alike.length})` }
      : each;
  });
}
