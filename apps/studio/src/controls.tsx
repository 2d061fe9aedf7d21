// Small parts that every view uses.
import type { ComponentChildren, JSX } from 'preact';
import type { Action } from './data/hooks';

interface ChoiceProps {
  label: string;
  value: string;
  /** Each is a value, or a value and its text. */
  options: (string | [string, string])[];
  onChange: (value: string) => void;
  hideLabel?: boolean;
}

export function Choice({ label, value, options, onChange, hideLabel }: ChoiceProps): JSX.Element {
  const pairs = options.map((option) => (typeof option === 'string' ? [option, option] : option));
  return (
    <label class="field">
      {!hideLabel && label}
      <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {pairs.map(([key, text]) => (
          <option key={key} value={key}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

interface ChoicesProps {
  label: string;
  values: string[];
  options: string[];
  onChange: (values: string[]) => void;
}

export function Choices({ label, values, options, onChange }: ChoicesProps): JSX.Element {
  const toggle = (name: string): void =>
    onChange(values.includes(name) ? values.filter((other) => other !== name) : [...values, name]);
  return (
    <fieldset>
      <legend>{label}</legend>
      {options.map((name) => (
        <label key={name}>
          <input type="checkbox" checked={values.includes(name)} onChange={() => toggle(name)} /> {name}
        </label>
      ))}
      {options.length === 0 && <span class="quiet">There are none.</span>}
    </fieldset>
  );
}

interface TextProps {
  label: string;
  value: string;
  hint?: string;
  onChange: (value: string) => void;
}

export function TextField({ label, value, hint, onChange }: TextProps): JSX.Element {
  return (
    <label class="field">
      {label}
      <input value={value} placeholder={hint} onInput={(event) => onChange(event.currentTarget.value)} />
    </label>
  );
}

export function Empty({ children }: { children: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <p>{children}</p>
    </div>
  );
}

export function ActionStatus({ action: { busy, outcome } }: { action: Action }): JSX.Element {
  return (
    <span role="status" class={outcome?.failed ? 'bad' : 'quiet'}>
      {busy ? 'Working…' : outcome?.text}
    </span>
  );
}
